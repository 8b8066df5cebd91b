"""Things from outside the project, whose absence skips a test, except in CI."""

import os
import shutil
import subprocess
from ctypes.util import find_library
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def program(name):
    return shutil.which(name) or _missing(f"{name} is not installed")


def library(name):
    return find_library(name) or _missing(f"the {name} library is not installed")


def network_namespaces():
    command = [program("unshare"), "--map-root-user", "--net"]
    allowed = subprocess.run([*command, "true"], check=False).returncode == 0
    return command if allowed else _missing("this user may not make a network namespace")


def shared_file(name):
    """Return a file of the folder that holds the corpus and YAMNet."""
    path = Path(os.environ.get("EARSCAPE_TEST_DATA", ROOT.parent / "shared"), name)
    return path if path.exists() else _missing(f"{name} is not in EARSCAPE_TEST_DATA")


def _missing(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)
