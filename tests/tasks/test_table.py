"""A new task is one line in the table, and the proto has the fields that pydantic has."""

import csv
import dataclasses
import io
import json
import sys
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel
from websockets.sync.client import connect

from earscape import ListenConfig
from earscape.models.catalogue import Catalogue
from earscape.streaming.messages import KINDS
from earscape.tasks import TASKS, live_tasks
from earscape.v1 import earscape_pb2 as pb
from earscape.v1.wire import message_types
from tests.support.server import earscape, running_server
from tests.support.sounds import RATE, noise, saved

WITH_TOY = [sys.executable, str(Path(__file__).with_name("toy_task.py"))]


@pytest.fixture(scope="module")
def toy_server():
    with running_server(command=WITH_TOY) as server:
        yield server


def test_a_toy_task_is_served_and_metered(toy_server):
    result = toy_server.result("count", saved(noise(10)), start_at=100)
    assert (result["windows"], result["duration_s"]) == (120, 10)
    assert toy_server.post("count", saved(noise(1)), start_at="x").status_code == 422
    assert toy_server.metric("earscape_predictions_total", task="count", label="counted") == 1
    assert "/v1/count" in toy_server.http.get("/openapi.json").json()["paths"]


def test_a_toy_task_is_streamed(toy_server):
    with connect(f"ws://{toy_server.http.base_url.netloc.decode()}/v1/stream") as socket:
        config = {"task": "count", "encoding": "pcm_f32le", "sample_rate": RATE, "start_at": 5}
        socket.send(json.dumps(config))
        socket.send(noise(2).tobytes())
        socket.send('{"end": true}')
        messages = [json.loads(message) for message in socket]
    assert [m["window"]["number"] for m in messages if "window" in m] == [6, 7, 8]
    assert [m["change"]["label"] for m in messages if "change" in m] == ["counted"]
    assert messages[-1]["summary"]["seconds_by_label"] == {"counted": 2}


def test_a_toy_task_runs_on_a_folder(tmp_path):
    for seconds in (2, 10):
        (tmp_path / f"{seconds:02}.wav").write_bytes(saved(noise(seconds)))
    flags = ("--start-at", 1, "--format", "csv", "--workers", 1)
    done = earscape("count", tmp_path, *flags, command=WITH_TOY)
    assert [row["windows"] for row in csv.DictReader(io.StringIO(done.stdout))] == ["4", "21"]


def test_a_task_that_is_not_in_the_table_is_refused():
    with pytest.raises(ValueError, match="must be one of scene, chainsaw, egocentric"):
        ListenConfig(task="timeline", sample_rate=RATE)


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_a_request_has_its_options(task):
    request, _ = message_types(task.rpc)
    assert set(request.DESCRIPTOR.fields_by_name) == {"audio", *task.options.model_fields}


def test_the_config_has_every_live_option():
    names = {name for live in live_tasks().values() for name in live.option_names}
    assert set(pb.ListenConfig.DESCRIPTOR.fields_by_name) == {*names, *ListenConfig.model_fields}
    assert set(pb.Task.keys()) == {f"TASK_{n.upper()}" for n in ("unspecified", *live_tasks())}


def test_the_answers_have_the_same_fields():
    """Several of our types share a message, so each message is held to their union."""
    ours = {}

    def pair(kind, message):
        is_model = issubclass(kind, BaseModel)
        fields = (
            {name: field.annotation for name, field in kind.model_fields.items()}
            if is_model
            else {field.name: field.type for field in dataclasses.fields(kind)}
        )
        ours.setdefault(message, set()).update(fields)
        for name, annotation in fields.items():
            for inner in _records_in(annotation):
                pair(inner, message.fields_by_name[name].message_type)

    answers = pb.ListenResponse.DESCRIPTOR.fields_by_name
    pair(Catalogue, pb.ListModelsResponse.DESCRIPTOR)
    for task in TASKS.values():
        pair(task.result, message_types(task.rpc)[1].DESCRIPTOR)
    for live in live_tasks().values():
        pair(live.window, answers["window"].message_type)
    for kind, name in KINDS.items():
        pair(kind, answers[name].message_type)
    assert {m.name: set(m.fields_by_name) for m in ours} == {m.name: f for m, f in ours.items()}


def _records_in(annotation):
    is_class = isinstance(annotation, type) and not get_args(annotation)
    if is_class and (dataclasses.is_dataclass(annotation) or issubclass(annotation, BaseModel)):
        yield annotation
    for argument in get_args(annotation):
        yield from _records_in(argument)
