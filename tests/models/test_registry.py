import hashlib
import json
import os

import pytest

from earscape import Client, Engine, Settings
from tests.support.models import copy_bundled, loudness_model
from tests.support.server import (
    SCENE_VERSION,
    assert_one_line_error,
    assert_problem,
    earscape,
    running_server,
)
from tests.support.sounds import noise, sample, saved

CLIP = saved(sample("music"))
CAUSES = {
    "truncated": "checksum",
    "no-weights": "model.onnx cannot be read",
    "no-manifest": "manifest.json cannot be read",
    "not-json": "manifest.json is not valid",
    "future": "format_version",
    "not-onnx": "does not run",
    "wrong-labels": "windows and labels",
    "misspelt": "silence_label 'quiet_indoor'",
    "wrong-hop": "does not",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("models")
    for version in (2, 9, 10, 11):
        copy_bundled(root, "scene", version)
    (root / "scene/11/model.onnx").write_bytes(b"half copied")
    (root / "scene/.draft").mkdir()
    loudness_model(root)
    (copy_bundled(root, "truncated", 1) / "model.onnx").write_bytes(b"")
    (copy_bundled(root, "no-weights", 1) / "model.onnx").unlink()
    (copy_bundled(root, "no-manifest", 1) / "manifest.json").unlink()
    (copy_bundled(root, "not-json", 1) / "manifest.json").write_bytes(b"{\xff")
    copy_bundled(root, "future", 1, format_version=99)
    not_onnx = copy_bundled(root, "not-onnx", 1, sha256=hashlib.sha256(b"text").hexdigest())
    (not_onnx / "model.onnx").write_bytes(b"text")
    copy_bundled(root, "wrong-labels", 1, labels=[{"name": "a"}, {"name": "b"}], silence_label="a")
    copy_bundled(root, "misspelt", 1, silence_label="quiet_indoor")
    copy_bundled(root, "wrong-hop", 1, hop_frames=48)
    return root


@pytest.fixture(scope="module")
def served(folder):
    with running_server("--models", folder) as running:
        yield running


@pytest.mark.parametrize(
    ("reference", "version"),
    [("scene", "10"), ("scene:2", "2"), (f"scene:{SCENE_VERSION}", SCENE_VERSION)],
)
def test_a_name_means_its_highest_valid_version(served, reference, version):
    result = served.result("scene", CLIP, model=reference)
    assert result["model"] == {"name": "scene", "version": version}


@pytest.mark.parametrize("name", CAUSES)
def test_a_damaged_model_is_reported_by_name(served, name):
    response = served.post("scene", CLIP, model=name)
    assert_problem(response, 409, "model_damaged", f"{name}:1", CAUSES[name])
    (listed,) = [m for m in served.http.get("/v1/models").json()["models"] if m["name"] == name]
    assert (listed["status"], listed["error"]) == ("damaged", response.json()["detail"])
    assert f"{name}:1" in served.log.read_text()
    assert served.http.get("/readyz").status_code == 200


@pytest.mark.parametrize("reference", ["nothing", "scene:7", "../scene", "scene:.draft"])
def test_an_unknown_model_is_refused_with_the_known_ones(served, reference):
    assert_problem(served.post("scene", CLIP, model=reference), 404, "model_not_found", "scene:10")


def test_other_labels_and_windows_need_no_code(served):
    loud = served.result("timeline", saved(noise(3, level=0.2)), model="loudness")
    assert [(w["label"], w["program"]) for w in loud["windows"]] == [("loud", None)] * 6
    faint = served.result("scene", saved(noise(3, level=0.001)), model="loudness")
    assert (faint["label"], faint["environment"]) == ("faint", "faint")


def test_the_command_lists_what_the_service_does(served, folder):
    done = earscape("models", "list", "--format", "json", EARSCAPE_MODELS=str(folder))
    assert json.loads(done.stdout) == served.http.get("/v1/models").json()
    assert "scene:11 is damaged" in earscape("models", "list", "--models", folder).stdout


def test_a_missing_folder_is_refused(tmp_path):
    assert_one_line_error(earscape("models", "list", "--models", tmp_path / "absent"), "models")


def test_a_users_model_comes_before_a_bundled_one_of_its_name(tmp_path):
    copy_bundled(tmp_path, "scene", 0)
    assert Engine(Settings(models=tmp_path)).scene(CLIP).model.version == "0"


def test_one_with_other_labels_does_once_it_is_promoted(tmp_path):
    loudness_model(tmp_path, "scene")
    assert Engine(Settings(models=tmp_path)).scene(CLIP).label == "music"
    assert earscape("models", "promote", "scene:1", "--models", tmp_path).returncode == 0
    assert Engine(Settings(models=tmp_path)).scene(CLIP).label in {"faint", "loud"}


@pytest.mark.parametrize("name", [b"caf\xe9/1", b"scene/\xff2", b"a\nb/1"])
def test_a_folder_whose_name_is_not_text_is_reported_and_breaks_nothing(tmp_path, name):
    copy_bundled(tmp_path, "scene", 3)
    copy_bundled(tmp_path, *os.fsdecode(name).split("/"))
    with (
        running_server("--models", tmp_path, EARSCAPE_LOG_FORMAT="text") as server,
        Client(server.address) as client,
    ):
        listed = server.http.get("/v1/models").json()
        (damaged,) = [model for model in listed["models"] if model["error"]]
        assert "rename it" in damaged["error"]
        assert client.models().model_dump(mode="json") == listed
        reference = f"{damaged['name']}:{damaged['version']}"
        assert f"{reference}".replace("\\", "\\\\") in server.http.get("/metrics").text
        assert damaged["error"] in server.log.read_text()
        assert_problem(server.post("scene", CLIP, model="none"), 404, "model_not_found", reference)
        assert client.scene(CLIP).model.version == "3"
    assert earscape("models", "remove", reference, "--models", tmp_path).returncode == 0


def test_the_bundled_models_state_their_licence(server):
    models = server.http.get("/v1/models").json()["models"]
    assert len(next(m for m in models if m["name"] == "scene")["labels"]) == 14
    for model in models:
        assert model["status"] == "ready"
        is_open = model["name"].endswith("-open")
        assert model["licence"]["commercial_use"] is is_open
        assert is_open or "non-commercial" in model["licence"]["notice"]


@pytest.mark.parametrize("task", ["scene", "chainsaw", "egocentric"])
def test_a_version_that_is_no_longer_bundled_says_how_to_keep_it(server, task):
    response = server.post(task, CLIP, model=f"{task}:1")
    assert_problem(response, 404, "model_not_found", "copy its folder", "--models")
