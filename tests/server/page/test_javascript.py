"""The JavaScript client in Node, against real servers."""

import json
import re
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
import soxr

from earscape.streaming.config import ListenConfig
from earscape.streaming.messages import Change, Heartbeat, StreamSummary
from earscape.tasks import live_tasks
from tests.support.needs import ROOT, program
from tests.support.server import free_port, running_server
from tests.support.sounds import RATE, sample, saved

CLIENT = ROOT / "service/earscape/server/rest/static/client"
NODE_FLAGS = ["--experimental-websocket", "--no-warnings"]  # Node 20 needs them
JOURNEY = np.r_[sample("car", 12), sample("music", 12)]


class App:
    def __init__(self, process, folder):
        self.process = process
        self.folder = folder
        self.events = []

    def tell(self, **command):
        print(json.dumps(command), file=self.process.stdin, flush=True)

    def send(self, samples):
        path = self.folder / f"{len(list(self.folder.iterdir()))}.pcm"
        path.write_bytes(saved(samples)[44:])
        self.tell(send=str(path))

    def until(self, check):
        for line in self.process.stdout:
            self.events.append(event := json.loads(line))
            if check(event):
                return event
        pytest.fail(f"The app ended after {self.events[-3:]}")

    def outcome(self):
        event = self.until(lambda event: "summary" in event or "error" in event)
        assert self.process.wait(30) == 0
        return event

    def all(self, kind):
        return [event[kind] for event in self.events if kind in event]


@pytest.fixture
def app(tmp_path):
    @contextmanager
    def run(address, config=None, **options):
        options["config"] = {"sample_rate": RATE} | (config or {})
        script = Path(__file__).with_name("stream.mjs")
        arguments = [(CLIENT / "stream.js").as_uri(), str(address).rstrip("/"), json.dumps(options)]
        command = [program("timeout"), "120", program("node"), *NODE_FLAGS, script, *arguments]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **pipes) as process:
            try:
                yield App(process, tmp_path)
            finally:
                process.terminate()

    return run


def _reached(time_s):
    return lambda event: event.get("window", {}).get("end_s", 0) >= time_s


def _resuming(event):
    return event.get("state") == "resuming"


def test_a_stream_has_the_windows_of_a_file(server, app):
    with app(server.http.base_url) as node:
        node.send(JOURNEY)
        node.tell(end=True)
        outcome = node.outcome()
    expected = server.result("timeline", saved(JOURNEY))["windows"]
    assert node.all("window") == [pytest.approx(window, abs=0.11) for window in expected]
    assert node.all("state") == ["live", "closed"]
    assert outcome["summary"]["duration_s"] == 24
    assert outcome["keptS"] < 2


def test_it_resumes_after_a_restart_and_a_hang_with_new_tokens_and_its_updates(server, app):
    port = free_port()
    keyed = {"EARSCAPE_API_KEYS": "s3cret"}
    with app(f"http://127.0.0.1:{port}", tokensFrom="s3cret", retryS=100, timeoutS=3) as node:
        node.send(JOURNEY[: 8 * RATE])
        node.until(_resuming)  # from its first byte, since there is no server yet
        with running_server("--port", port, **keyed):
            node.until(_reached(7))
        assert node.until(_resuming)["cause"] in {"shutting_down", "unreachable"}

        node.send(JOURNEY[8 * RATE : 10 * RATE])
        node.tell(update={"sample_rate": 2 * RATE, "gain_db": -6})
        faster = soxr.resample(JOURNEY[10 * RATE :], RATE, 2 * RATE)
        node.send(faster[: 8 * RATE])
        with running_server("--port", port, **keyed) as second:
            node.until(_reached(13))
            second.process.send_signal(signal.SIGSTOP)
            try:
                node.send(faster[8 * RATE :])
                node.tell(end=True)
                assert node.until(_resuming)["cause"] == "unreachable"
            finally:
                second.process.send_signal(signal.SIGCONT)
            assert node.outcome()["summary"]

    expected = server.result("timeline", saved(JOURNEY))["windows"]
    windows = node.all("window")
    assert [w["start_s"] for w in windows] == pytest.approx([w["start_s"] for w in expected])
    for at, gain_db in ((10, 0), (24, -6), (40, -6)):
        assert windows[at]["level_dba"] == pytest.approx(expected[at]["level_dba"] + gain_db, abs=1)
    assert [change["previous_label"] for change in node.all("change")].count(None) == 1
    assert node.all("change")[-1]["label"] == "music"
    assert len(set(node.all("token"))) >= 3


@pytest.mark.parametrize(
    ("config", "code"), [({"model": "none"}, "model_not_found"), ({"x": 1}, "invalid_option")]
)
def test_a_refusal_is_not_retried(server, app, config, code):
    with app(server.http.base_url, config) as node:
        assert node.outcome()["error"] == code
    assert node.all("state") == ["closed"]


def test_a_wrong_key_and_a_missing_server_are_told_apart(app):
    with (
        running_server(EARSCAPE_API_KEYS="s3cret") as server,
        app(server.http.base_url, credential="wrong") as node,
    ):
        assert node.outcome()["error"] == "unauthorized"
    with app(server.http.base_url, retryS=0.5) as node:
        assert node.outcome()["error"] == "unreachable"


def test_heartbeats_free_the_audio_and_closing_ends_at_once(server, app):
    with app(server.http.base_url, {"changes_only": True, "heartbeat_s": 1}) as node:
        node.send(sample("car", 20))
        node.until(lambda event: event.get("heartbeat", {}).get("offset_s", 0) > 17)
        node.tell(close=True)
        outcome = node.outcome()
    assert outcome["summary"] is None
    assert outcome["keptS"] < 3


def test_the_example_in_the_docs_runs(server, tmp_path):
    (example,) = re.findall(
        r"```js\n(// In Node.*?)```", (ROOT / "docs/javascript.md").read_text(), re.DOTALL
    )
    (tmp_path / "app.mjs").write_text(
        example.replace("127.0.0.1:8000", server.http.base_url.netloc.decode())
    )
    (tmp_path / "samples").symlink_to(ROOT / "samples")
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "node_modules/earscape-client").symlink_to(CLIENT)
    output = subprocess.check_output(
        [program("node"), *NODE_FLAGS, "app.mjs"], cwd=tmp_path, text=True, timeout=120
    )
    assert "in_vehicle" in output


def test_the_code_keeps_to_its_types():
    strict = ["--noEmit", "--allowJs", "--checkJs", "--strict", "--target", "es2022"]
    command = [
        program("tsc"),
        *strict,
        "--moduleResolution",
        "node",
        "--skipDefaultLibCheck",
        "stream.js",
    ]
    done = subprocess.run(command, cwd=CLIENT, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "")


def _declared(name):
    text = (CLIENT / "types.d.ts").read_text()
    base, body = re.search(
        rf"interface {name}(?: extends (\w+))? {{\n(.*?)\n}}", text, re.DOTALL
    ).groups()
    return set(re.findall(r"^  (\w+)\??:", body, re.MULTILINE)) | (
        _declared(base) if base else set()
    )


def test_the_types_have_the_servers_fields():
    live = live_tasks()
    messages = {
        "SceneWindow": live["scene"].window,
        "SawWindow": live["chainsaw"].window,
        "PlaceWindow": live["egocentric"].window,
        "Change": Change,
        "Heartbeat": Heartbeat,
    }
    for name, kind in messages.items():
        assert _declared(name) == {field.name for field in fields(kind)}, name
    assert _declared("Summary") == set(StreamSummary.model_fields)
    options = {name for task in live.values() for name in task.option_names}
    assert _declared("Config") == set(ListenConfig.model_fields) | options
