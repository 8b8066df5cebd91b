"""A plain install answers rightly, with its dependencies at their newest and at their oldest."""

import json
import shutil
import sys
import zipfile

import pytest
import soundfile
from websockets.sync.client import connect

from tests.deployment.installs import (
    UV,
    assert_every_task_is_served,
    new_environment,
    run,
    serving,
)
from tests.support.data import write_files
from tests.support.needs import ROOT, program, shared_file
from tests.support.sounds import RATE, encoded, sample

REAL_SCENES = {"in_traffic": "17723a00c2", "music": "0c1202510c", "cocktail_party": "69ac8f128d"}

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


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the working tree's files."""
    copy = tmp_path_factory.mktemp("repository")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    for name in ("service", "training", "models"):
        shutil.copytree(ROOT / name, copy / name)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    for step in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "--message", "copy"]):
        run(program("git"), *step, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*UV, "build", "--wheel", "--out-dir", folder, repository, cwd=folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def newest(repository, tmp_path_factory):
    """What a user gets from `pip install git+URL` today."""
    venv = new_environment(tmp_path_factory.mktemp("newest"))
    pip = (sys.executable, "-m", "pip", "--python", venv / "bin/python")
    run(*pip, "install", "--no-compile", f"git+{repository.as_uri()}", cwd=venv)
    return venv


@pytest.fixture(scope="module")
def oldest(wheel, repository, tmp_path_factory):
    """The wheel, with each of its dependencies at the lower bound."""
    venv = new_environment(tmp_path_factory.mktemp("oldest"))
    # uv lowers only the requirements that it is given itself, and not those of a wheel.
    bounds = ("--resolution", "lowest-direct", "--requirements", repository / "pyproject.toml")
    run(*UV, "pip", "install", "--python", venv, *bounds, wheel, cwd=venv)
    return venv


@pytest.fixture(scope="module", params=["newest", "oldest"])
def venv(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def installed_server(venv):
    with serving(venv) as server:
        yield server


def test_every_task_is_served(venv, installed_server, engine):
    assert_every_task_is_served(venv, installed_server, engine)


@pytest.mark.parametrize("label", REAL_SCENES)
def test_a_phones_recording_of_a_real_scene_is_answered_rightly(installed_server, label):
    path = shared_file(f"corpus/audio/{label}/{REAL_SCENES[label]}.opus")
    samples, _ = soundfile.read(path, frames=15 * RATE, dtype="float32")
    m4a = encoded(samples, "ipod", "aac", 44100)
    assert installed_server.result("scene", m4a)["label"] == label


def test_the_websocket_answers(installed_server):
    address = installed_server.http.base_url.netloc.decode()
    with connect(f"ws://{address}/v1/stream", proxy=None) as socket:
        socket.send(json.dumps({"task": "scene", "sample_rate": RATE}))
        socket.send((sample("car", 3) * 32767).astype("<i2").tobytes())
        assert "in_vehicle" in socket.recv(timeout=30)


def test_the_commands_beyond_serving_work(venv, tmp_path):
    sounds = {"in_vehicle/a.wav": sample("car"), "wind_turbulence/a.wav": sample("wind")}
    data = write_files(tmp_path / "data", sounds)
    command = venv / "bin/earscape"
    run(command, "timeline", ROOT / "samples/journey.ogg", "--plot", "plot.png", cwd=tmp_path)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    run(command, "evaluate", data, "--output", "figures.json", "--report", "a.html", cwd=tmp_path)
    assert json.loads((tmp_path / "figures.json").read_text())["per_clip"]["accuracy"] == 1


def test_yamnet_can_be_imported(venv, tmp_path):
    command, models = venv / "bin/earscape", ("--models", tmp_path)
    run(
        command, "models", "import", next(shared_file("yamnet").glob("*.tflite")), *models, cwd=venv
    )
    assert "yamnet" in run(command, "models", "list", *models, cwd=venv).stdout


def test_no_network_is_needed_and_a_missing_extra_is_named(newest):
    wind = ROOT / "samples/wind.wav"
    arguments = ("scene", wind, "--format", "json")
    done = run(newest / "bin/python", "-c", WITHOUT_NETWORK, *arguments, cwd=newest)
    assert json.loads(done.stdout)["label"] == "wind_turbulence"
    for arguments, extra in (
        (["train", "scene"], "[train]"),
        (["scene", wind, "--cluster", "127.0.0.1:1"], "[cluster]"),
    ):
        done = run(newest / "bin/earscape", *arguments, cwd=newest, check=False)
        assert done.returncode == 1
        assert extra in done.stderr


def test_the_wheel_holds_the_licence_and_every_model(wheel):
    with zipfile.ZipFile(wheel) as archive:
        files = {name.split(".dist-info/")[-1]: name for name in archive.namelist()}
        assert b"License-Expression: Apache-2.0" in archive.read(files["METADATA"])
    assert "licenses/LICENSE" in files
    for model in (ROOT / "models").rglob("model.onnx"):
        assert f"earscape/bundled/{model.relative_to(ROOT / 'models').as_posix()}" in files
