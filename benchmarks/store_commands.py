"""Running the commands and servers that the benchmarks of watching and reviewing need."""

import json
import re
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

from benchmarks.harness import EARSCAPE


@contextmanager
def running(*command: object, **streams: object) -> Iterator[psutil.Popen]:
    """Run a program until the block ends."""
    process = psutil.Popen([*map(str, command)], **streams)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def rtsp_server(folder: Path) -> Iterator[str]:
    """Run mediamtx on loopback, and give the URL of its one stream."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt", "api", "metrics", "playback"), False)
    settings |= {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "paths": {"a": None},
    }
    (folder / "mediamtx.yml").write_text(json.dumps(settings))
    log = folder / "mediamtx.log"
    with (
        log.open("wb") as file,
        running("mediamtx", folder / "mediamtx.yml", stdout=file) as server,
    ):
        _wait_for(server, log, r"\[RTSP\]")
        yield f"rtsp://127.0.0.1:{port}/a"


@contextmanager
def publishing(url: str, *arguments: object) -> Iterator[psutil.Popen]:
    """Have ffmpeg publish a stream."""
    output = ("-f", "rtsp", "-rtsp_transport", "tcp", url)
    with running("ffmpeg", "-v", "error", *arguments, *output, stdin=subprocess.PIPE) as encoder:
        yield encoder


@contextmanager
def store_command(folder: Path, *arguments: object) -> Iterator[tuple[psutil.Popen, httpx.Client]]:
    """Run `watch` or `review` on the folder's store, and give a client of its port."""
    log = folder / "earscape.log"
    command = (*EARSCAPE, *arguments, "--store", folder / "store")
    with log.open("wb") as file, running(*command, stderr=file) as process:
        url = _wait_for(process, log, r"http://127[\d.:]+")
        with httpx.Client(base_url=url, timeout=600, trust_env=False) as http:
            yield process, http


def _wait_for(process: psutil.Popen, log: Path, pattern: str) -> str:
    while not (found := re.search(pattern, log.read_text())):
        if process.poll() is not None:
            raise RuntimeError(log.read_text())
        time.sleep(0.1)
    return found[0]


def metric_total(http: httpx.Client, metric: str) -> float:
    """Return the sum of one of a watcher's metrics."""
    values = re.findall(
        rf"^earscape_watch_{metric}\S* (\S+)", http.get("/metrics").text, re.MULTILINE
    )
    return sum(map(float, values))


def cpu_time_s(process: psutil.Process) -> float:
    """Return the processor time of all of a process's threads."""
    return sum(process.cpu_times()[:2])
