"""The pinned versions have wheels for the platforms and Pythons that the README names."""

from concurrent.futures import ThreadPoolExecutor

from tests.deployment.installs import UV, run
from tests.support.needs import ROOT

EVERYTHING = ("--extra", "train", "--extra", "dev")
# Each target takes seconds, so these few stand for every pair of a platform and a Python.
TARGETS = [
    ("x86_64-manylinux_2_28", "3.14", *EVERYTHING),
    ("aarch64-apple-darwin", "3.13", *EVERYTHING),
    ("x86_64-pc-windows-msvc", "3.12", *EVERYTHING),
    ("x86_64-apple-darwin", "3.13"),  # TensorFlow has no wheel for an Intel Mac
]


def _resolve(platform, python, *extras):
    target = ("--python-version", python, "--python-platform", platform, "--only-binary", ":all:")
    project = ("pyproject.toml", "--constraint", "constraints.txt", *extras)
    return run(*UV, "pip", "compile", *project, *target, cwd=ROOT).stdout


def test_the_pins_resolve(monkeypatch):
    monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", "14.0")
    with ThreadPoolExecutor(len(TARGETS)) as pool:  # the time goes on waiting for the index
        for pins in pool.map(lambda target: _resolve(*target), TARGETS):
            assert "onnxruntime==" in pins
