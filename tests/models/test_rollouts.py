"""Which version is the default, and how that changes."""

import shutil

import pytest

from earscape import Client, Options, errors
from earscape.models.model import Model
from earscape.models.registry import Registry
from earscape.models.store import add_model, promote_model, remove_model
from tests.support.models import copy_bundled, loudness_model
from tests.support.server import (
    assert_one_line_error,
    assert_problem,
    earscape,
    eventually,
    running_server,
)
from tests.support.sounds import sample, saved
from tests.support.streams import CONFIG, over_grpc, over_websocket, pcm

CLIP = saved(sample("music"))
BUNDLED = Registry().find("scene")
FREE = {"commercial_use": True}


@pytest.fixture
def two_labels(tmp_path_factory):
    return Model(loudness_model(tmp_path_factory.mktemp("source")))


def add(root, model):
    weights = (model.folder / "model.onnx").read_bytes()
    return add_model(root, "scene", weights, model.manifest).name


def default(root, **keywords):
    return Registry(root, **keywords).find("scene").version


def test_the_same_labels_take_over_and_others_wait_for_promotion(tmp_path, two_labels):
    assert (add(tmp_path, two_labels), default(tmp_path)) == ("2", BUNDLED.version)
    assert (add(tmp_path, BUNDLED), default(tmp_path)) == ("3", "3")
    promote_model(tmp_path, "scene:2")
    assert default(tmp_path) == "2"
    assert (add(tmp_path, BUNDLED), default(tmp_path)) == ("4", "2")
    assert (add(tmp_path, two_labels), default(tmp_path)) == ("5", "5")
    promote_model(tmp_path, "scene:3")  # a roll-back, past a later one with the same labels
    assert default(tmp_path) == "3"
    promote_model(tmp_path, BUNDLED.reference)
    assert default(tmp_path) == BUNDLED.version
    assert (add(tmp_path, BUNDLED), default(tmp_path)) == ("6", "6")


def test_a_number_is_never_used_again(tmp_path, two_labels):
    remove_model(tmp_path, f"scene:{add(tmp_path, two_labels)}")
    assert add(tmp_path, two_labels) == "3"
    shutil.rmtree(tmp_path / "scene")
    assert add(tmp_path, two_labels) == "4"
    copy_bundled(tmp_path, "scene", 9)
    remove_model(tmp_path, "scene:9")
    with pytest.raises(errors.ModelDamagedError, match="scene:10 is damaged"):
        add_model(tmp_path, "scene", b"not ONNX", two_labels.manifest)
    assert add(tmp_path, two_labels) == "10"


@pytest.mark.parametrize("file", ["2/model.onnx", "2/manifest.json", "default.json"])
@pytest.mark.parametrize("promoted", [False, True])
def test_a_damaged_model_of_ones_own_never_gives_way_to_the_bundled_one(tmp_path, file, promoted):
    add(tmp_path, BUNDLED)
    if promoted:
        promote_model(tmp_path, "scene:2")
    (tmp_path / "scene" / file).write_bytes(b"{")
    with pytest.raises(errors.ModelDamagedError):
        default(tmp_path)
    assert Registry(tmp_path).find(BUNDLED.reference).folder == BUNDLED.folder


def test_not_even_under_the_bundled_ones_number(tmp_path):
    (copy_bundled(tmp_path, "scene", BUNDLED.version) / "model.onnx").unlink()
    for reference in ("scene", BUNDLED.reference):
        with pytest.raises(errors.ModelDamagedError):
            Registry(tmp_path).find(reference)


def test_only_a_valid_version_can_be_promoted(tmp_path):
    (copy_bundled(tmp_path, "scene", 2) / "model.onnx").unlink()
    for reference, word in (("scene", "scene:2"), ("scene:2", "damaged"), ("scene:7", "no model")):
        assert_one_line_error(earscape("models", "promote", reference, "--models", tmp_path), word)
    assert not (tmp_path / "scene/default.json").exists()


def test_a_server_follows_promotions_and_streams_resume_across_them(tmp_path, two_labels):
    resuming = [CONFIG | {"offset_s": 60, "last_label": "music"}, pcm(sample("music"))]
    with running_server("--models", tmp_path) as server:

        def version(**options):
            return server.post("scene", CLIP, **options).json().get("model", {}).get("version")

        source = two_labels.folder / "model.onnx"
        done = earscape("models", "import", source, "--name", "scene", "--models", tmp_path)
        assert "earscape models promote scene:2" in done.stderr
        eventually(lambda: version(model="scene:2"))
        assert version() == BUNDLED.version
        promote_model(tmp_path, "scene:2")
        eventually(lambda: version() == "2")
        assert server.metric("earscape_model_default", model="scene:2") == 1
        assert over_grpc(server, resuming)[-1][1]["model"]["version"] == BUNDLED.version
        promote_model(tmp_path, BUNDLED.reference)
        eventually(lambda: version() == BUNDLED.version)


def test_readiness_waits_for_the_required_models(tmp_path):
    weights = copy_bundled(tmp_path, "scene", 2) / "model.onnx"
    whole = weights.read_bytes()
    weights.write_bytes(b"")
    with running_server("--models", tmp_path, EARSCAPE_REQUIRED_MODELS="chainsaw,scene") as server:
        assert_problem(server.http.get("/readyz"), 503, "not_ready", "scene", "model_damaged")
        assert_problem(server.post("scene", CLIP), 409, "model_damaged", "scene:2")
        weights.write_bytes(whole)
        eventually(lambda: server.http.get("/readyz").is_success)


def test_models_that_are_not_for_commercial_use_can_be_hidden(tmp_path):
    copy_bundled(tmp_path, "scene-open", 9, licence=FREE)
    with running_server("--models", tmp_path, EARSCAPE_COMMERCIAL_ONLY="true") as server:
        models = server.http.get("/v1/models").json()["models"]
        assert all(model["licence"]["commercial_use"] for model in models)
        response = server.post("scene", CLIP, model=BUNDLED.reference)
        assert_problem(response, 404, "model_not_found", "EARSCAPE_COMMERCIAL_ONLY")
        assert server.result("scene", CLIP)["model"]["name"] == "scene-open"


def test_a_canary_gets_its_share_of_the_calls_that_name_no_version(tmp_path):
    copy_bundled(tmp_path, "scene", 2)
    short = saved(sample("music", 1))
    with running_server("--models", tmp_path, EARSCAPE_CANARY="scene:2=0.3") as server:

        def share(calls, ask):
            return [ask()["model"]["version"] for _ in range(calls)].count("2") / calls

        assert 0.1 < share(150, lambda: server.result("scene", short)) < 0.55
        assert share(20, lambda: server.result("scene", short, model=BUNDLED.reference)) == 0
        assert 0 < share(50, lambda: over_websocket(server, [CONFIG, bytes(32000)])[-1][1]) < 1
        assert server.metric("earscape_requests_total", model="scene:2", code="ok")


def test_a_shadow_is_compared_and_never_answers(tmp_path):
    loudness_model(tmp_path, "scene", labels=("music", "other"))
    copy_bundled(tmp_path, "chainsaw", 2, source="chainsaw")
    shadows = "scene:1=1, chainsaw:2=1, egocentric:9=1"
    with (
        running_server("--models", tmp_path, EARSCAPE_SHADOW=shadows) as server,
        Client(server.address) as client,
    ):
        assert client.scene(saved(sample("wind")), Options()).label == "wind_turbulence"
        for task in ("timeline", "chainsaw", "egocentric"):
            assert server.result(task, saved(sample("car", 90)))["model"]["version"] != "2"

        def agreement(model):
            parts = ("sum", "count")
            return [server.metric(f"earscape_shadow_agreement_{x}", model=model) for x in parts]

        assert agreement("scene:1") == [0, 2]
        assert agreement("chainsaw:2") == [1, 1]
        assert "egocentric:9 gets no traffic" in server.log.read_text()
