"""The forms of the protocol that `tritonclient` does not send, and malformed ones."""

import base64
import json

import grpc
import pytest

from earscape.server.open_inference import open_inference_pb2 as pb
from tests.support.models import loudness_model
from tests.support.server import SCENE_VERSION, running_server
from tests.support.sounds import noise, sample, saved

CLIP = saved(sample("wind"))
AUDIO = {"name": "audio", "datatype": "BYTES", "shape": [1]}
FILE = AUDIO | {"data": [base64.b64encode(CLIP).decode()]}
WAVEFORM = {"name": "waveform", "datatype": "FP32", "parameters": {"sample_rate": 16000}}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    loudness_model(models, unknown_above=3)
    with running_server("--models", models, EARSCAPE_MAX_MESSAGE_BYTES="2000000") as server:
        yield server


def outputs(server, model, tensor, **fields):
    response = server.http.post(f"/v2/models/{model}/infer", json={"inputs": [tensor], **fields})
    assert response.status_code == 200, response.text
    return {output["name"]: output["data"] for output in response.json()["outputs"]}


def test_plain_json(served):
    path = f"/v2/models/scene/versions/{SCENE_VERSION}"
    answer = served.http.post(f"{path}/infer", json={"id": "7", "inputs": [FILE]}).json()
    assert (answer["id"], answer["model_version"]) == ("7", SCENE_VERSION)
    scores, label, _ = (output["data"] for output in answer["outputs"])
    labels = json.loads(served.http.get(path).json()["properties"]["labels"])
    assert label == [labels[scores.index(max(scores))]] == ["wind_turbulence"]


def test_a_model_of_ones_own_with_another_task_and_its_options(served):
    stereo = WAVEFORM | {
        "shape": [32000, 2],
        "data": [[x, x] for x in noise(2, level=0.2).tolist()],
    }
    parameters = {"task": "timeline", "gain_db": -50}
    answer = outputs(served, "loudness", stereo, parameters=parameters)
    assert (answer["label"], answer["scores"]) == (["faint"], [1, 0])
    assert len(json.loads(answer["result"][0])["windows"]) == 4


@pytest.mark.parametrize("task", ["scene", "timeline"])
def test_an_unknown_sound_is_not_given_a_label(served, task):
    loud = WAVEFORM | {"shape": [32000], "data": noise(2, level=0.2).tolist()}
    parameters = {"task": task, "gain_db": 40}
    assert outputs(served, "loudness", loud, parameters=parameters)["label"] == ["unknown"]


@pytest.mark.parametrize(
    ("request_fields", "status", "word"),
    [
        ({"inputs": []}, 422, "one input"),
        ({"inputs": [FILE, FILE]}, 422, "one input"),
        ({"inputs": [FILE | {"datatype": "FP32"}]}, 422, "`audio` (BYTES"),
        ({"inputs": [AUDIO]}, 422, "one file"),
        ({"inputs": [AUDIO | {"data": ["clip.wav"]}]}, 422, "base64"),
        ({"inputs": [AUDIO | {"data": FILE["data"] * 2}]}, 422, "one file"),
        ({"inputs": [AUDIO | {"data": ["dGV4dA=="]}]}, 415, "not audio"),
        ({"inputs": [AUDIO | {"parameters": {"binary_data_size": 9}}]}, 422, "binary_data_size"),
        ({"inputs": [WAVEFORM | {"shape": [3], "data": [0, 1]}]}, 422, "shape"),
        ({"inputs": [WAVEFORM | {"shape": [2], "data": [{}, "x"]}]}, 422, "shape"),
        ({"inputs": [WAVEFORM | {"shape": [], "data": 0}]}, 422, "shape"),
        ({"inputs": [WAVEFORM | {"shape": [4000], "data": [1e99] * 4000}]}, 422, ""),
        ({"inputs": [FILE], "parameters": {"gain": 3}}, 422, "gain"),
        ({"inputs": [FILE], "parameters": {"task": "chainsaw", "model": "scene"}}, 422, "task"),
        ({"inputs": [FILE], "outputs": [{"name": "logits"}]}, 422, "scores"),
        ({"inputs": [FILE], "id": "x" * 2_000_000}, 413, "EARSCAPE_MAX_MESSAGE_BYTES"),
    ],
)
def test_a_wrong_request(served, request_fields, status, word):
    response = served.http.post("/v2/models/scene/infer", json=request_fields)
    assert response.status_code == status, response.text
    assert word in response.json()["error"]


def test_typed_contents_over_grpc(served):
    rate = {"sample_rate": {"int64_param": 16000}}
    samples = {"fp32_contents": sample("wind")}
    tensors = [
        AUDIO | {"contents": {"bytes_contents": [CLIP]}},
        WAVEFORM | {"shape": [len(sample("wind"))], "parameters": rate, "contents": samples},
    ]
    with grpc.insecure_channel(served.address) as channel:
        infer = channel.unary_unary(
            "/inference.GRPCInferenceService/ModelInfer",
            pb.ModelInferRequest.SerializeToString,
            pb.ModelInferResponse.FromString,
        )
        for tensor in tensors:
            scores, label, _ = infer(
                pb.ModelInferRequest(model_name="scene", inputs=[tensor])
            ).outputs
            assert sum(scores.contents.fp32_contents) == pytest.approx(1, abs=0.01)
            assert label.contents.bytes_contents == [b"wind_turbulence"]
        with pytest.raises(grpc.RpcError) as refusal:
            infer(
                pb.ModelInferRequest(model_name="scene", inputs=[AUDIO], raw_input_contents=[CLIP])
            )
        assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
