"""Installed outside the checkout, without TensorFlow, it classifies a file with no network."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.needs import ROOT, program
from tests.support.server import running_server

WITHOUT_NETWORK = """
import importlib.util, sys

def refuse(event, arguments):
    if event.startswith("socket."):
        raise SystemExit(f"{event} was called")

sys.addaudithook(refuse)
assert importlib.util.find_spec("tensorflow") is None
from earscape.cli.main import main
main()
"""


def _run(*command, cwd, check=True):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    arguments = list(map(str, command))
    return subprocess.run(
        arguments, cwd=cwd, env=environment, check=check, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the working tree's files."""
    copy, git = tmp_path_factory.mktemp("repository"), program("git")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    for name in ("service", "training", "models"):
        shutil.copytree(ROOT / name, copy / name)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    for step in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "--message", "copy"]):
        _run(git, *step, cwd=copy)
    return copy


def test_a_wheel_and_a_git_url_work_outside_the_checkout(repository, tmp_path):
    pip, wind = (sys.executable, "-m", "pip"), ROOT / "samples/wind.wav"
    _run(*pip, "wheel", "--no-deps", repository, cwd=tmp_path)
    _run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=tmp_path)
    python = tmp_path / "venv/bin/python"
    install = ("install", "--no-compile", "--constraint", ROOT / "constraints.txt")
    again = ["--force-reinstall", "--no-deps", f"git+{repository.as_uri()}"]
    for source in (tmp_path.glob("*.whl"), again):
        _run(*pip, "--python", python, *install, *source, cwd=tmp_path)
        done = _run(python, "-c", WITHOUT_NETWORK, "scene", wind, "--format", "json", cwd=tmp_path)
        assert json.loads(done.stdout)["label"] == "wind_turbulence"
    assert list(tmp_path.glob("venv/lib/*/*/earscape/bundled/.heads/scene-accurate/model.onnx"))
    for arguments, extra in (
        (["train", "scene"], "[train]"),
        (["scene", wind, "--cluster", "127.0.0.1:1"], "[cluster]"),
    ):
        done = _run(python.with_name("earscape"), *arguments, cwd=tmp_path, check=False)
        assert done.returncode == 1
        assert extra in done.stderr


def test_the_dockerfiles_steps_work_from_only_the_files_that_it_copies(tmp_path):
    build, final = (ROOT / "Dockerfile").read_text().split("\nFROM ")
    source, installed = tmp_path / "source", tmp_path / "installed"
    source.mkdir()
    admitted = re.findall("^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    for instruction, rest in re.findall("^(COPY|RUN) (.*)", build, re.MULTILINE):
        if instruction == "COPY":
            *names, target = rest.split()
            assert set(names) <= set(admitted)
            _run("cp", "-r", *(ROOT / name for name in names), target, cwd=source)
        else:
            step = re.sub("^python", sys.executable, rest.replace("/opt/earscape", str(installed)))
            _run(*step.split(), cwd=source)
    shutil.rmtree(source)

    command, anywhere = [installed / "bin/earscape"], re.search("EARSCAPE_HOST=(.*)", final)[1]
    refused = _run(*command, "serve", "--host", anywhere, "--port", 0, cwd=tmp_path, check=False)
    assert "--no-auth" in refused.stderr
    assert "NO_AUTH" not in final.upper().replace("-", "_")
    assert not list(installed.glob("lib/*/site-packages/tensorflow"))
    with running_server(command=command, cwd=tmp_path, PYTHONPATH="") as server:
        assert (
            server.result("scene", (ROOT / "samples/car.wav").read_bytes())["label"] == "in_vehicle"
        )
        assert server.http.get("/web/main.js").is_success
        check = [installed / "bin/python", ROOT / "docker/health_check.py"]
        subprocess.run(check, env={"EARSCAPE_PORT": str(server.http.base_url.port)}, check=True)
