"""Earscape installed outside the checkout, and what every such install must do."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.server import running_server
from tests.support.sounds import encoded, forest, sample, saved, saw

UV = (sys.executable, "-m", "uv")
TASKS = ("scene", "timeline", "chainsaw", "egocentric")

_CALL_GRPC = """
import json, sys
from pathlib import Path
from earscape import Client

address, tasks, *files = sys.argv[1:]
with Client(address, timeout_s=60) as client:
    answers = {
        task: [getattr(client, task)(Path(file)).model_dump(mode="json") for file in files]
        for task in tasks.split()
    }
print(json.dumps(answers))
"""


def run(*command, cwd, check=True):
    """Run a program without PYTHONPATH, through which the checkout would hide a broken wheel."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=environment,
        check=False,
        capture_output=True,
        text=True,
    )
    assert not (check and done.returncode), done.stderr
    return done


def new_environment(folder):
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=folder)
    return folder / "venv"


def serving(venv):
    return running_server(command=[venv / "bin/earscape"], cwd=venv.parent, PYTHONPATH="")


def assert_every_task_is_served(venv, server, engine):
    """Check a WAV and an M4A through REST, gRPC and the command, against the checkout's answers."""
    sound = sample("car", 12)
    sound[-len(saw(6)) :] = saw(6) + forest(6)
    files = [venv.parent / "clip.m4a", venv.parent / "clip.wav"]
    files[0].write_bytes(encoded(sound, "ipod", "aac", 44100))
    files[1].write_bytes(saved(sound, 44100))
    called = run(
        venv / "bin/python", "-c", _CALL_GRPC, server.address, " ".join(TASKS), *files, cwd=venv
    )
    by_grpc = json.loads(called.stdout)
    for task in TASKS:
        expected = [_gist(getattr(engine, task)(file).model_dump(mode="json")) for file in files]
        printed = run(venv / "bin/earscape", task, *files, "--format", "json", cwd=venv).stdout
        answers = {
            "REST": [server.result(task, file.read_bytes()) for file in files],
            "gRPC": by_grpc[task],
            "command": [json.loads(line) for line in printed.splitlines()],
        }
        for interface, results in answers.items():
            for result, gist in zip(results, expected, strict=True):
                assert _gist(result) == pytest.approx(gist, abs=0.03), (task, interface)
    for path in ("/", "/docs", "/openapi.json", "/metrics", "/readyz"):
        assert server.http.get(path).is_success, path
    form = server.http.post("/v1/scene", files={"file": files[0].read_bytes()})
    assert form.is_success, form.text
    assert "Traceback" not in server.log.read_text()


def _gist(result):
    """Return what a result decides, in a flat form that `pytest.approx` can compare."""
    keys = ("duration_s", "label", "detected", "probability")
    gist = {key: result[key] for key in keys if key in result}
    for name in ("segments", "events"):
        for number, item in enumerate(result.get(name, ())):
            gist[f"{name} {number}"] = item.get("label", "found")
    return gist
