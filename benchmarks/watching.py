"""What watching costs: `python -m benchmarks.watching live|delay|week`.

`live` and `delay` need mediamtx and ffmpeg, which run on loopback.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import psutil
import soundfile
import soxr
from sqlalchemy import func, select

from benchmarks.harness import SAMPLES, encoded
from benchmarks.store_commands import (
    cpu_time_s,
    metric_total,
    publishing,
    rtsp_server,
    store_command,
)
from earscape import Engine
from earscape.audio.blocks import Block
from earscape.monitor.store import schema
from earscape.monitor.watch.config import WatchConfig
from earscape.monitor.watch.health import HealthWriter
from earscape.monitor.watch.live import follow_blocks
from earscape.monitor.watch.watcher import opened
from earscape.tasks.chainsaw import CHAINSAW, ChainsawOptions

RATE = 16000
FOREST = soxr.resample(*soundfile.read(SAMPLES / "forest.ogg", dtype="float32"), RATE)
QUIET = FOREST[: 20 * RATE]
SAW = FOREST[26 * RATE : 35 * RATE]


def live(folder: Path, sources: int = 100, seconds: int = 30) -> None:
    """Follow many RTSP streams of 48 kHz AAC, beside the same audio analysed as one file."""
    audio = encoded(np.tile(QUIET, 6), "adts", "aac", 64000, 48000)
    (folder / "forest.aac").write_bytes(audio)
    with rtsp_server(folder) as url:
        publish = ["-re", "-stream_loop", "-1", "-i", folder / "forest.aac", "-c:a", "aac"]
        names = [f"site-{number}={url}" for number in range(sources)]
        with (
            publishing(url, *publish),
            store_command(folder, "watch", *names, "--metrics-port", 0) as (watcher, http),
        ):
            while metric_total(http, "source_up") < sources:
                time.sleep(1)
            heard_s = -metric_total(http, "audio_seconds_total")
            cpu_s = -cpu_time_s(watcher)
            began = time.monotonic()
            time.sleep(seconds)
            cpu_s += cpu_time_s(watcher)
            heard_s += metric_total(http, "audio_seconds_total")
            kept_up = heard_s / sources / (time.monotonic() - began)
            megabytes = watcher.memory_info().rss / 1e6
            faults = metric_total(http, "faults_total")
    engine = Engine()
    engine.chainsaw(audio)
    file_cpu_s = -time.process_time()
    file_s = engine.chainsaw(audio).duration_s
    file_cpu_s += time.process_time()
    print(f"{sources} sources: {sources * cpu_s / heard_s:.0%} of a core, {megabytes:.0f} MB")
    print(f"Heard {kept_up:.0%} of the audio, with {faults:.0f} faults")
    print(
        f"{cpu_s / heard_s / (file_cpu_s / file_s):.1f} times the CPU of the same audio in a file"
    )


def delay(folder: Path, saws: int = 5) -> None:
    """Time a webhook's alert from the moment that a saw's first sample goes to the encoder."""
    alerts = []

    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            alerts.append(time.monotonic())
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response_only(200)
            self.end_headers()

    with rtsp_server(folder) as url, HTTPServer(("127.0.0.1", 0), Webhook) as hook:
        Thread(target=hook.serve_forever, daemon=True).start()
        flags = ["--notify", f"json://127.0.0.1:{hook.server_port}", "--incident-gap-s", 0]
        raw = ["-probesize", 32, "-f", "f32le", "-ar", RATE, "-i", "-", "-c:a", "aac"]
        with (
            store_command(folder, "watch", url, *flags, "--metrics-port", 0),
            publishing(url, *raw) as encoder,
        ):
            starts = []
            due = time.monotonic()
            for sound in [QUIET, SAW] * saws + [QUIET]:
                starts += [due] if sound is SAW else []
                for chunk in sound.reshape(-1, RATE // 10):
                    due += 0.1
                    time.sleep(max(0, due - time.monotonic()))
                    encoder.stdin.write(chunk.tobytes())
                    encoder.stdin.flush()
        hook.shutdown()
    delays = [f"{alert - start:.1f}" for start, alert in zip(starts, alerts, strict=True)]
    print(f"Seconds from each saw's start to its alert: {', '.join(delays)}")


def week(folder: Path) -> None:
    """Push a week of one unbroken stream through a watcher, with a saw in every hour."""
    quiet, saw = (Block(soxr.resample(x, RATE, 8000)[:, None], 8000) for x in (QUIET, SAW))
    process = psutil.Process()
    settings = (CHAINSAW, ChainsawOptions(), Engine().registry, WatchConfig(max_gb=0.01))
    with opened(folder / "store", *settings) as context:
        health = HealthWriter(context)

        def blocks() -> Iterator[Block]:
            for hour in range(1, 7 * 24 + 1):
                yield from [saw] + [quiet] * 180
                health.write(force=True)
                if hour % 24 == 0:
                    print(f"Day {hour // 24}: {process.memory_info().rss / 1e6:.1f} MB", flush=True)

        follow_blocks(context, context.source("ridge", "", live=True, zone=UTC), blocks())
        with context.store.reading() as connection:
            count = connection.scalar(select(func.count()).select_from(schema.events))
    print(f"{count} events, in {time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (live, delay, week)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
