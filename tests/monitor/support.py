"""Recordings, a webhook and running commands. To the pitch model, a low tone is a chainsaw."""

import json
import os
import re
import signal
import socket
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import soundfile

from earscape.monitor.store.clips import Clip
from earscape.monitor.store.embeddings import Embedding
from earscape.monitor.store.events import Event, save_event
from earscape.monitor.store.sources import save_source
from tests.adapt.tones import HIGH_HZ, LOW_HZ
from tests.support.server import COMMAND
from tests.support.sounds import RATE

MODEL = "chainsaw-pitch"
START = datetime(2026, 3, 14, 9, tzinfo=UTC)


def sound(seconds, *saws, saw_hz=LOW_HZ):
    """Return a high tone, with a low one in its place during each (start_s, end_s)."""
    times = np.arange(round(seconds * RATE)) / RATE
    hz = np.full(len(times), float(HIGH_HZ))
    for start_s, end_s in saws:
        hz[(times >= start_s) & (times < end_s)] = saw_hz
    noise = 0.001 * np.random.default_rng(0).standard_normal(len(times))
    return (0.1 * np.sin(2 * np.pi * hz * times) + noise).astype(np.float32)


def record(folder, samples, at_s=0, rate=RATE, suffix="wav"):
    """Save samples as a recorder would, under the time `at_s` after `START`."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{START + timedelta(seconds=at_s):%Y%m%d_%H%M%S}.{suffix}"
    draft = folder / f".{path.name}"
    soundfile.write(draft, samples, rate, "PCM_16")
    return draft.replace(path)


def rows(store, table, where="1"):
    with closing(sqlite3.connect(store / "earscape.sqlite", timeout=60)) as connection:
        connection.row_factory = sqlite3.Row
        return [dict(row) for row in connection.execute(f"SELECT * FROM {table} WHERE {where}")]  # noqa: S608


def spans(store, where="NOT near_miss"):
    """Return the events' starts and ends, in seconds from `START`."""
    found = ((row["start_time"], row["end_time"]) for row in rows(store, "events", where))
    return np.array(sorted(found)).reshape(-1, 2) - START.timestamp()


def add_event(store, at_s=0, source="north", samples=None, vector=None, **fields):
    samples = sound(6, (1, 5)) if samples is None else samples
    clip = Clip((samples * 32767).astype(np.int16), RATE, 1, len(samples) / RATE - 1)
    embedding = None if vector is None else Embedding(1, np.array(vector, np.float32))
    usual = {
        "task": "chainsaw",
        "model": f"{MODEL}:1",
        "label": "chainsaw",
        "negative_label": "environment",
        "score": 0.9,
        "near_miss": False,
        "start": START + timedelta(seconds=at_s),
        "duration_s": 4,
    }
    with store.writing() as connection:
        event = Event(source_id=save_source(connection, source), **usual | fields)
        return save_event(store, connection, event, clip, embedding)


def until(condition, limit_s=120):
    deadline = time.monotonic() + limit_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def http_server(handler, tls=None):
    quiet = type("Quiet", (handler,), {"log_message": lambda *_: None})
    with ThreadingHTTPServer(("127.0.0.1", 0), quiet) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


class Webhook:
    """Keeps the alerts that it accepts."""

    def __init__(self):
        self.alerts = []
        self.refusals = 0
        self.is_down = False

    def titles(self):
        return [alert["title"] for alert in self.alerts]

    @contextmanager
    def serving(self):
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                alert = json.loads(self.rfile.read(int(self.headers["content-length"])))
                is_down = hook.is_down
                hook.refusals += is_down
                hook.alerts += [] if is_down else [alert]
                self.send_response(503 if is_down else 200)
                self.end_headers()

        with http_server(Handler) as port:
            self.url = f"json://ranger:hook-secret@127.0.0.1:{port}/alerts"
            yield self


@dataclass
class Running:
    process: subprocess.Popen
    log: Path
    url: str

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(60)


@contextmanager
def running(folder, *arguments, **variables):
    """Run `watch` or `review` until it says where it listens."""
    log = folder / f"{arguments[0]}-{time.monotonic_ns()}.log"
    port = "--metrics-port" if arguments[0] == "watch" else "--port"
    command = [*COMMAND, *map(str, arguments), port, "0"]
    with log.open("wb") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file, env=os.environ | variables)

    def url():
        assert process.poll() is None, log.read_text()
        return re.search(r" at (https?://[\d.]+:\d+)", log.read_text())

    try:
        yield Running(process, log, until(url)[1])
    finally:
        process.kill()
        process.wait()
        print(log.read_text())  # noqa: T201 (pytest shows it if the test fails)
