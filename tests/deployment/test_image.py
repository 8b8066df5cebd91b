"""The Dockerfile's steps, run in a scratch folder from only the files that it copies."""

import re
import shutil
import subprocess
import sys
from string import Template

import pytest

from tests.deployment.installs import assert_every_task_is_served, run, serving
from tests.support.data import write_files
from tests.support.needs import ROOT
from tests.support.server import assert_one_line_error
from tests.support.sounds import sample

BUILD_STAGE, FINAL_STAGE = (ROOT / "Dockerfile").read_text().replace("\\\n", "").split("\nFROM ")


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """The virtual environment that the image holds."""
    opt = tmp_path_factory.mktemp("opt")
    source = tmp_path_factory.mktemp("source")
    admitted = re.findall("^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    defaults = dict(re.findall("^ARG (.*)=(.*)", BUILD_STAGE, re.MULTILINE))
    steps = Template(BUILD_STAGE).substitute(defaults)
    for instruction, rest in re.findall("^(COPY|RUN) (.*)", steps, re.MULTILINE):
        if instruction == "COPY":
            *names, target = rest.split()
            assert set(names) <= set(admitted)
            run("cp", "-r", *(ROOT / name for name in names), target, cwd=source)
        else:
            step = re.sub("^python", sys.executable, rest.replace("/opt/", f"{opt}/"))
            run(*step.split(), cwd=source)
    shutil.rmtree(source)
    return opt / "earscape"


def test_it_serves_every_task_and_passes_its_health_check(image, engine):
    with serving(image) as server:
        assert_every_task_is_served(image, server, engine)
        assert server.http.get("/web/main.js").is_success
        check = [image / "bin/python", ROOT / "docker/health_check.py"]
        subprocess.run(check, env={"EARSCAPE_PORT": str(server.http.base_url.port)}, check=True)


def test_it_refuses_to_start_without_a_key(image):
    anywhere = re.search(r"EARSCAPE_HOST=(\S*)", FINAL_STAGE)[1]
    command = (image / "bin/earscape", "serve", "--host", anywhere, "--port", 0)
    assert "--no-auth" in run(*command, cwd=image, check=False).stderr
    assert "NO_AUTH" not in FINAL_STAGE.upper().replace("-", "_")


def test_it_lacks_what_serving_does_not_need(image):
    installed = {path.name for path in image.glob("lib/*/site-packages/*")}
    assert "onnxruntime" in installed
    assert not installed & {"tensorflow", "matplotlib", "PIL", "onnx", "sklearn", "scipy"}


@pytest.mark.parametrize(
    "arguments",
    [
        ("timeline", "data/music/a.wav", "--plot", "plot.png"),
        ("timeline", "data", "--plot", "plot.png", "--workers", 2),
        ("evaluate", "data"),
        ("models", "import", "data/music/a.wav", "--models", "models"),
        ("train", "scene"),
    ],
    ids=lambda arguments: " ".join(map(str, arguments[:2])),
)
def test_a_command_that_it_lacks_says_what_to_install(image, tmp_path, arguments):
    sounds = {"music/a.wav": sample("music"), "in_vehicle/a.wav": sample("car")}
    write_files(tmp_path / "data", sounds)
    done = run(image / "bin/earscape", *arguments, cwd=tmp_path, check=False)
    assert_one_line_error(done, "pip install")
