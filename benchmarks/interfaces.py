"""Every task through every interface, on short and long audio in four forms. Prints a table."""

import json
import statistics
import tempfile
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

import av
import httpx
import soundfile

from benchmarks.harness import EARSCAPE, Server, run_measured, serving, write_journey
from earscape import Client, EarscapeError, Engine, ListenConfig
from earscape.tasks import TASKS

_LENGTHS_S = (1, 10, 3600)
_FORMS = {"WAV": "mono.wav", "48 kHz stereo": "stereo.wav", "M4A": "phone.m4a", "Opus": "web.opus"}
_CODECS = {".m4a": "aac", ".opus": "libopus"}


def main() -> None:
    """Give the elapsed milliseconds for 1 s and 10 s, and the seconds for an hour."""
    engine = Engine()
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving([*EARSCAPE, "serve"]) as server,
        Client(server.grpc_address, timeout_s=600) as client,
    ):
        files = [
            [made(Path(scratch, f"{s}{name}"), s) for s in _LENGTHS_S] for name in _FORMS.values()
        ]
        print(f"| Task | Through | {' | '.join(_FORMS)} |\n|{' --- |' * 6}")
        for task, runs in TASKS.items():
            ways: dict[str, Callable[[Path], object]] = {
                "Python": partial(engine.run, runs, options=runs.options()),
                "REST": partial(_post, server, task),
                "gRPC": partial(client.run, runs, options=runs.options()),
                "Open Inference": partial(_infer, server, task),
                "Stream": partial(_stream, client, task),
                "Command": partial(run_measured, task),
            }
            if not runs.live:
                del ways["Stream"]
            for name, way in ways.items():
                cells = (" / ".join(map(partial(_timed, way), row, _LENGTHS_S)) for row in files)
                print(f"| {task} | {name} | {' | '.join(cells)} |", flush=True)


def _timed(way: Callable[[Path], object], path: Path, length_s: int) -> str:
    times_s: list[float] = []
    try:
        while sum(times_s) < 0.3:
            started = time.perf_counter()
            way(path)
            times_s.append(time.perf_counter() - started)
    except (EarscapeError, NotImplementedError):  # past a message's limit, or no form of a stream
        return "-"
    seconds = statistics.median(times_s)
    return f"{seconds:.1f}" if length_s > 60 else f"{1000 * seconds:.0f}"


def _post(server: Server, task: str, path: Path) -> None:
    with path.open("rb") as body:
        server.http.post(f"/v1/{task}", content=body).raise_for_status()


def _infer(server: Server, task: str, path: Path) -> None:
    file = path.read_bytes()
    tensor = {"name": "audio", "datatype": "BYTES", "shape": [1]}
    size = {"binary_data_size": 4 + len(file)}
    header = json.dumps({"inputs": [tensor | {"parameters": size}]}).encode()
    response = server.http.post(
        f"/v2/models/{task}/infer",
        content=b"".join([header, len(file).to_bytes(4, "little"), file]),
        headers={"inference-header-content-length": str(len(header))},
    )
    if response.status_code == httpx.codes.REQUEST_ENTITY_TOO_LARGE:
        raise NotImplementedError
    response.raise_for_status()


def _stream(client: Client, task: str, path: Path) -> None:
    """Send PCM a second at a time, or Opus a packet at a time, as fast as it is taken."""
    if path.suffix == ".m4a":
        raise NotImplementedError
    if path.suffix == ".opus":
        config = ListenConfig(task=task, encoding="opus")
        chunks = (bytes(packet) for packet in av.open(path).demux() if packet.size)
    else:
        info = soundfile.info(path)
        config = ListenConfig(task=task, sample_rate=info.samplerate, channels=info.channels)
        chunks = (
            block.tobytes() for block in soundfile.blocks(path, info.samplerate, dtype="int16")
        )
    deque(client.listen(chunks, config), maxlen=1)


def made(path: Path, seconds: int) -> Path:
    """Write the sample journey in the form that the file's name tells, and return its path."""
    if path.suffix == ".wav":
        write_journey(path, *((48000, seconds, 2) if "stereo" in path.name else (16000, seconds)))
        return path
    # Encoding an hour would take longer than all the timing, so a minute's packets are repeated.
    write_journey(source := path.with_suffix(".wav"), 48000, min(seconds, 60))
    frame = av.AudioFrame.from_ndarray(
        soundfile.read(source, dtype="float32")[0][None], "flt", "mono"
    )
    frame.rate = 48000
    frame.pts = 0
    with av.open(path, "w") as container:
        stream = container.add_stream(_CODECS[path.suffix], 48000, layout="mono", bit_rate=64000)
        packets = [*stream.encode(frame), *stream.encode(None)]
        at = 0
        for packet in packets * max(1, seconds // 60):
            copy = av.Packet(bytes(packet))
            copy.stream = stream
            copy.time_base = packet.time_base
            copy.pts = copy.dts = at
            copy.duration = packet.duration
            at += packet.duration
            container.mux(copy)
    return path


if __name__ == "__main__":
    main()
