"""The real command, and the real service on loopback."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from earscape.models.registry import Registry

COMMAND = [sys.executable, "-m", "earscape"]
_WITH_A_BUG = """
from earscape import Engine
from earscape.cli.main import main
run = Engine.run
Engine.run = lambda *given, **more: 1 / 0 if given[3].gain_db == 1 else run(*given, **more)
main()
"""
FAILING_ON_GAIN_1 = [sys.executable, "-c", _WITH_A_BUG]
SCENE_VERSION = Registry().matching("scene")[0].version
SCENE_MODEL = f"scene:{SCENE_VERSION}"


def earscape(*arguments, stdin=b"", cwd=None, command=COMMAND, **variables):
    done = subprocess.run(
        [*command, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        cwd=cwd,
        env=os.environ | variables,
        check=False,
    )
    done.stdout = done.stdout.decode()
    done.stderr = done.stderr.decode()
    return done


@dataclass
class Server:
    http: httpx.Client
    process: subprocess.Popen
    log: Path
    address: str

    def post(self, task, body, **options):
        return self.http.post(f"/v1/{task}", content=body, params=options)

    @property
    def metrics_url(self):
        own_port = re.search(r"Metrics are at (\S+/metrics)", self.log.read_text()[:20_000])
        return own_port[1] if own_port else "/metrics"

    def metric(self, name, **labels):
        """Return the sum of a metric's samples that have these labels."""
        families = text_string_to_metric_families(self.http.get(self.metrics_url).text)
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def connect(self):
        """Return a bare connection to the HTTP port."""
        return socket.create_connection(("127.0.0.1", self.http.base_url.port), 30)

    def records(self):
        """Return the log's line for each request and stream."""
        lines = (json.loads(x) for x in self.log.read_text().splitlines() if x.startswith("{"))
        return [line for line in lines if "request_id" in line]

    def result(self, task, body, **options):
        response = self.post(task, body, **options)
        assert response.status_code == 200, response.text
        return response.json()


@contextmanager
def running_server(*arguments, command=COMMAND, cwd=None, verify=True, **variables):
    """Run `earscape serve` on free ports, as one process unless `--processes` says otherwise."""
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(
            [*command, "serve", "--port", "0", "--grpc-port", "0", *map(str, arguments)],
            stdout=log,
            cwd=cwd,
            stderr=log,
            env=os.environ | {"EARSCAPE_PROCESSES": "1"} | variables,
        )
        try:
            url, address = _wait_for_url(process, Path(log.name))
            with httpx.Client(base_url=url, timeout=120, trust_env=False, verify=verify) as http:
                yield Server(http, process, Path(log.name), address)
        finally:
            process.terminate()
            process.wait(30)


def _wait_for_url(process, log):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        if found := re.search(r"(https?://\S+)/docs, and gRPC at (\S+:\d+)", log.read_text()):
            return found.groups()
        time.sleep(0.02)
    raise RuntimeError(f"The server did not start:\n{log.read_text()}")


@contextmanager
def running(*command, **keywords):
    with subprocess.Popen(list(map(str, command)), **keywords) as process:
        try:
            yield process
        finally:
            process.terminate()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=30, what="It"):
    """Return what a check gives as soon as that is true."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if value := check():
                return value
        time.sleep(0.05)
    return check() or pytest.fail(f"{what} did not happen in time.")


def assert_problem(response, status, code, *words):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    problem = response.json()
    assert (problem["status"], problem["code"]) == (status, code), problem
    for word in words:
        assert word in problem["detail"]


def assert_one_line_error(done, *words):
    assert done.returncode != 0
    assert len(done.stderr.splitlines()) == 1, done.stderr
    for word in words:
        assert word in done.stderr
