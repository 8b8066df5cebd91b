"""The guide's own commands, on three new labels with five minutes of audio each."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.data import SOURCES, own_folders, own_sound
from tests.support.needs import ROOT
from tests.support.server import eventually, running_server
from tests.support.sounds import saved


def test_from_recordings_to_a_served_model_and_a_phones_file(tmp_path):
    own_folders(tmp_path / "recordings", files=20, seconds=15)
    own_folders(tmp_path / "other-day", files=5, seconds=5, seed=100)
    (tmp_path / "my-models").mkdir()
    guide = (ROOT / "docs/own-recordings.md").read_text()
    commands = re.findall(r"```shell\n(.*?)```", guide, re.DOTALL)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    with running_server("--models", tmp_path / "my-models") as server:
        for command in commands:
            subprocess.run(["sh", "-ec", command], cwd=tmp_path, env=environment, check=True)
        for label in SOURCES:
            clip = saved(own_sound(label, 5, seed=200))
            eventually(lambda clip=clip: server.post("scene", clip, model="mine").is_success)
            assert server.result("scene", clip, model="mine")["label"] == label
    assert json.loads((tmp_path / "figures.json").read_text())["per_clip"]["accuracy"] >= 0.9
    assert (tmp_path / "phone/model.fp16.tflite").stat().st_size < 1e6
    manifest = json.loads((tmp_path / "my-models/mine/1/manifest.json").read_text())
    assert manifest["licence"]["commercial_use"] is False  # as the model that it started from
