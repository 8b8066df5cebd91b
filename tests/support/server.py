"""The real command, and the real service on loopback."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

COMMAND = [sys.executable, "-m", "earscape"]


def earscape(*arguments, stdin=b"", cwd=None, **variables):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        cwd=cwd,
        env=os.environ | variables,
        check=False,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


@dataclass
class Server:
    http: httpx.Client
    process: subprocess.Popen
    log: Path
    address: str

    def post(self, task, body, **options):
        return self.http.post(f"/v1/{task}", content=body, params=options)

    def result(self, task, body, **options):
        response = self.post(task, body, **options)
        assert response.status_code == 200, response.text
        return response.json()


@contextmanager
def running_server(*arguments, **variables):
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(
            [*COMMAND, "serve", "--port", "0", "--grpc-port", "0", *map(str, arguments)],
            stdout=log,
            stderr=log,
            env=os.environ | variables,
        )
        try:
            url, address = _wait_for_url(process, Path(log.name))
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as http:
                yield Server(http, process, Path(log.name), address)
        finally:
            process.terminate()
            process.wait(30)


def _wait_for_url(process, log):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        if found := re.search(r"(http://\S+)/docs, and gRPC at (\S+)\n", log.read_text()):
            return found.groups()
        time.sleep(0.02)
    raise RuntimeError(f"The server did not start:\n{log.read_text()}")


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
