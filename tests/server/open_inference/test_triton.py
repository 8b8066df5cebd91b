"""The protocol through the real `tritonclient`."""

import json
import subprocess
from pathlib import Path

import pytest

from earscape.tasks import TASKS
from tests.support.needs import ROOT, program
from tests.support.server import running_server
from tests.support.sounds import sample, saved

CLIP = saved(sample("wind"))


@pytest.fixture(scope="module")
def locked():
    with running_server(EARSCAPE_API_KEYS="k") as server:
        server.http.headers["x-api-key"] = "k"
        yield server


@pytest.mark.parametrize("protocol", ["http", "grpc"])
def test_every_task_gives_the_rest_answer(locked, tmp_path, protocol):
    # Its pins conflict with TensorFlow's, so .ci/run gives it an environment of its own.
    python = program(str(ROOT / ".tools/triton/bin/python"))
    (clip := tmp_path / "clip.wav").write_bytes(CLIP)
    address = locked.address if protocol == "grpc" else locked.http.base_url.netloc.decode()
    by_protocol = {"protocol": protocol.replace("http", "rest")}
    joules = locked.metric("earscape_energy_joules_total", task="chainsaw", **by_protocol)
    script = Path(__file__).with_name("triton_session.py")
    seen = json.loads(
        subprocess.check_output([python, script, protocol, address, "k", clip, *TASKS])
    )

    usages = [json.loads(seen[x]["chainsaw"]["result"])["usage"] for x in ("audio", "waveform")]
    joules += 3600 * sum(usage["energy_wh"] for usage in usages)
    metered = locked.metric("earscape_energy_joules_total", task="chainsaw", **by_protocol)
    assert metered == pytest.approx(joules)
    assert seen["probes"] == [True, True]
    assert seen["ready"] == [True, False]
    assert "binary_tensor_data" in seen["server"]["extensions"]
    for task in TASKS:
        expected = locked.result(task, CLIP) | {"usage": 0}
        metadata = seen["metadata"][task]
        assert [tensor["name"] for tensor in metadata["inputs"]] == ["audio", "waveform"]
        for outputs in (seen["audio"][task], seen["waveform"][task]):
            assert json.loads(outputs["result"]) | {"usage": 0} == expected
            assert len(outputs["scores"]) == int(metadata["outputs"][0]["shape"][0])
            assert sum(outputs["scores"]) == pytest.approx(1, abs=0.01)
    scene = seen["audio"]["scene"]
    assert scene["scores"] == pytest.approx(list(json.loads(scene["result"])["scores"].values()))
    assert seen["label alone"] == {"label": "wind_turbulence"}
    assert scene["label"] == seen["compressed"]["label"] == "wind_turbulence"
    assert seen["audio"]["chainsaw"]["label"] == locked.result("chainsaw", CLIP)["label"]
    assert seen["no key"][0] in {"401", "StatusCode.UNAUTHENTICATED"}
    assert "sample_rate" in seen["no rate"][1]
    assert seen["no version"][0] in {"404", "StatusCode.NOT_FOUND"}
