import io
import socket
import time
from contextlib import suppress

import grpc
import httpx
import psutil
import pytest
import soundfile
from grpc_health.v1 import health_pb2, health_pb2_grpc

import earscape
from earscape import ChainsawOptions, Client, EgocentricOptions, Options, TimelineOptions, errors
from tests.support.models import loudness_model
from tests.support.server import SCENE_MODEL, assert_one_line_error, running_server
from tests.support.server import earscape as command
from tests.support.sounds import noise, sample, saved, saw, silence
from tests.support.streams import pcm

CLIP = saved(saw(6) + sample("car") / 4, 22050)
COMMON = {"gain_db": -3, "channel": 0, "start_time": "2026-03-14T05:30:00Z"}


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("scene", Options()),
        ("scene", Options(model=SCENE_MODEL, **COMMON)),
        ("timeline", TimelineOptions(aggregation="sum_softmax", context_windows=3, **COMMON)),
        ("chainsaw", ChainsawOptions(threshold=0.1, **COMMON)),
        ("egocentric", EgocentricOptions(step_s=5, max_gap_s=0, **COMMON)),
    ],
)
def test_each_call_gives_the_rest_answer(server, client, task, options):
    expected = server.result(task, CLIP, **options.model_dump(mode="json", exclude_unset=True))
    result = getattr(client, task)(CLIP, options).model_dump(mode="json")
    assert result | {"usage": 0} == expected | {"usage": 0}


def test_headerless_samples(client):
    options = Options(encoding="pcm_s16le", sample_rate=16000)
    assert client.scene(pcm(sample("wind")), options).label == "wind_turbulence"


def test_list_models(server, client):
    assert client.models().model_dump(mode="json") == server.http.get("/v1/models").json()


@pytest.mark.parametrize(
    ("audio", "options", "error", "status"),
    [
        (b"", Options(), errors.EmptyAudioError, "INVALID_ARGUMENT"),
        (b"text", Options(), errors.UnsupportedAudioError, "INVALID_ARGUMENT"),
        (CLIP, Options(model="nope"), errors.ModelNotFoundError, "NOT_FOUND"),
        (CLIP, Options(channel=3), errors.InvalidOptionError, "INVALID_ARGUMENT"),
    ],
    ids=["empty", "text", "model", "channel"],
)
def test_refusals_are_the_engines_own(client, audio, options, error, status):
    with pytest.raises(error) as remote:
        client.scene(audio, options)
    with pytest.raises(error) as local:
        earscape.Engine().scene(audio, options)
    assert str(remote.value) == str(local.value)
    assert remote.value.__cause__.code().name == status


def test_a_recording_over_grpcs_usual_4_mib_is_answered(client):
    assert client.scene(saved(sample("wind", 300))).duration_s == 300


def test_what_is_too_large_for_a_message_points_to_listen(tmp_path):
    loudness_model(tmp_path, frames=1)  # a window every 10 ms makes a long timeline quickly
    limit = {"EARSCAPE_MAX_MESSAGE_BYTES": "1000000"}
    with running_server("--models", tmp_path, **limit) as server, Client(server.address) as client:
        with pytest.raises(errors.LimitExceededError, match=r"1000000 bytes.*Listen"):
            client.scene(saved(noise(40)))
        with pytest.raises(errors.LimitExceededError, match=r"answer would take.*Listen"):
            client.timeline(saved(silence(1500), form="FLAC"), TimelineOptions(model="loudness"))


@pytest.mark.parametrize("protocol", ["grpc", "rest"])
def test_work_stops_when_its_caller_gives_up(server, protocol):
    hours = io.BytesIO()
    with soundfile.SoundFile(hours, "w", 4000, 1, format="FLAC") as file:
        for _ in range(10):
            file.buffer_write(bytes(2 * 4000 * 3600), "int16")
    if protocol == "grpc":
        with (
            Client(server.address, 0.5) as client,
            pytest.raises(errors.UnreachableError, match="deadline"),
        ):
            client.timeline(hours.getvalue())
    else:
        with suppress(httpx.TimeoutException):
            server.http.post("/v1/timeline", content=hours.getvalue(), timeout=0.5)
    time.sleep(1.5)
    assert psutil.Process(server.process.pid).cpu_percent(interval=0.5) < 10
    assert "Traceback" not in server.log.read_text()


@pytest.mark.parametrize("service", ["", "earscape.v1.EarscapeService"])
def test_health(server, service):
    with grpc.insecure_channel(server.address) as channel:
        answer = health_pb2_grpc.HealthStub(channel).Check(
            health_pb2.HealthCheckRequest(service=service)
        )
    assert answer.status == health_pb2.HealthCheckResponse.SERVING


def test_a_second_server_does_not_share_the_port(server):
    done = command("serve", "--port", 0, "--grpc-port", server.address.rpartition(":")[2])
    assert_one_line_error(done, "--grpc-port")


def test_no_server():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        with Client(address) as client, pytest.raises(errors.UnreachableError, match=address):
            client.models()
