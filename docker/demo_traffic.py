"""Gentle traffic of every kind, a few mistakes included, so that no dashboard starts empty."""

import contextlib
import time
from collections.abc import Iterator
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from threading import Thread

import soundfile
import typer

from earscape import Client, EarscapeError, ListenConfig
from earscape.tasks import TASKS


def main(http: str, grpc: str, key_file: Path, samples: Path, pause_s: float = 0.5) -> None:
    """Send the sample sounds to one server, in turn, until stopped."""
    key = key_file.read_text().split()[0]
    sounds = [path.read_bytes() for path in sorted(samples.glob("*.[wo][ag][vg]"))]
    client = Client(grpc, timeout_s=30, api_key=key)
    Thread(target=_stream, args=(client, samples / "journey.ogg"), daemon=True).start()
    for turn, (task, sound) in enumerate(zip(cycle(TASKS.values()), cycle(sounds))):
        with contextlib.suppress(OSError, EarscapeError):  # the server may be restarting
            with contextlib.closing(HTTPConnection(http, timeout=30)) as connection:
                body = sound if turn % 12 else b"not audio"
                connection.request(
                    "POST", f"/v1/{task.name}", body, {"Authorization": f"Bearer {key}"}
                )
                connection.getresponse().read()
            client.run(task, sound, task.options())
        time.sleep(pause_s)


def _stream(client: Client, path: Path) -> None:
    samples, rate = soundfile.read(path, dtype="int16")

    def in_real_time() -> Iterator[bytes]:
        for start in range(0, len(samples), rate // 10):
            time.sleep(0.1)
            yield samples[start : start + rate // 10].tobytes()

    while True:
        with contextlib.suppress(EarscapeError):
            list(client.listen(in_real_time(), ListenConfig(sample_rate=rate)))
        time.sleep(1)


if __name__ == "__main__":
    typer.run(main)
