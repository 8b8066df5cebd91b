"""Starting servers and commands, making their inputs, and watching what they cost."""

import io
import os
import select
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import av
import httpx
import numpy as np
import psutil
import soundfile
import soxr

EARSCAPE = (sys.executable, "-m", "earscape")
SAMPLES = Path(__file__).parents[1] / "samples"


@dataclass(frozen=True)
class Server:
    """A running server, and how long it took to answer its first request."""

    http: httpx.Client
    process: psutil.Process
    ready_s: float
    grpc_address: str

    def cpu_s(self) -> float:
        """Return the processor time of all of its processes and threads so far."""
        return sum(sum(each.cpu_times()[:2]) for each in self._processes())

    def resident_mib(self) -> float:
        """Return the memory of all of its processes, with shared libraries counted in each."""
        return sum(each.memory_info().rss for each in self._processes()) / 2**20

    def _processes(self) -> list[psutil.Process]:
        return [self.process, *self.process.children()]


@contextmanager
def serving(command: Sequence[str], processes: int = 1) -> Iterator[Server]:
    """Run a command that takes `--port` and answers `/readyz`."""
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        port = one.getsockname()[1]
        grpc_port = two.getsockname()[1]
    environment = os.environ | {
        "EARSCAPE_GRPC_PORT": str(grpc_port),
        "EARSCAPE_PROCESSES": str(processes),
    }
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False) as http:
        started = time.perf_counter()
        process = psutil.Popen(
            [*command, "--port", str(port)], stderr=subprocess.DEVNULL, env=environment
        )
        try:
            while not _is_ready(http):
                if process.poll() is not None:
                    raise RuntimeError(f"{' '.join(command)} did not start.")
                time.sleep(0.01)
            ready_s = time.perf_counter() - started
            while (
                processes > 1 and f"earscape_processes {processes}" not in http.get("/metrics").text
            ):
                time.sleep(0.1)
            yield Server(http, process, ready_s, f"127.0.0.1:{grpc_port}")
        finally:
            process.terminate()
            process.wait()


def peak_mb(pid: int) -> float:
    """Return the most memory that a running process has had resident. Linux only."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def run_measured(*arguments: object) -> tuple[float, float]:
    """Run an `earscape` command, and return its seconds and its largest process's megabytes."""
    started = time.perf_counter()
    peak = 0.0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([*EARSCAPE, *map(str, arguments)], **quiet)
    ended = os.pidfd_open(process.pid)
    while not select.select([ended], [], [], 0.25)[0]:
        with suppress(IndexError, OSError, psutil.Error):  # one has just ended
            peak = max(peak, *(peak_mb(each.pid) for each in (process, *process.children())))
    os.close(ended)
    if process.wait():
        raise RuntimeError(f"earscape {arguments[0]} failed.")
    return time.perf_counter() - started, peak


def write_journey(path: Path, rate: int, seconds: float, channels: int = 1) -> None:
    """Write the sample journey as 16-bit WAV, over and over."""
    journey, source_rate = soundfile.read(SAMPLES / "journey.ogg", dtype="float32")
    once = (
        (soxr.resample(journey, source_rate, rate) * 32767)
        .astype("i2")[:, None]
        .repeat(channels, 1)
    )
    with soundfile.SoundFile(path, "w", rate, channels) as file:
        for left in range(round(seconds * rate), 0, -len(once)):
            file.write(once[:left])


def ten_second_wav() -> bytes:
    """Return the clip that costs are measured on."""
    music, rate = soundfile.read(SAMPLES / "music.wav")
    clip = io.BytesIO()
    soundfile.write(clip, np.resize(music, 10 * rate), rate, format="WAV")
    return clip.getvalue()


def encoded(samples: np.ndarray, form: str, codec: str, bit_rate: int, rate: int) -> bytes:
    """Return mono samples of 16 kHz as a file."""
    file = io.BytesIO()
    with av.open(file, "w", form) as container:
        stream = container.add_stream(codec, rate, layout="mono", bit_rate=bit_rate)
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.rate = 16000
        frame.pts = 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def _is_ready(http: httpx.Client) -> bool:
    try:
        return http.get("/readyz").is_success
    except httpx.TransportError:
        return False
