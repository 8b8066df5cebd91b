"""Streams that begin before their server, and what a resumed one sends."""

import json
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earscape import Change, Client, ListenConfig, Span
from earscape.client.replay import Replay
from earscape.errors import UnreachableError
from earscape.streaming.config import StreamUpdate
from earscape.streaming.messages import Heartbeat
from tests.support.needs import ROOT
from tests.support.server import COMMAND, free_port, running_server
from tests.support.sounds import sample
from tests.support.streams import chunks, pcm

CONFIG = ListenConfig(sample_rate=16000)


def test_a_stream_waits_for_a_server_that_starts_late():
    port = free_port()
    arguments = [ROOT / "samples/wind.wav", "--fast", "--format", "json"]
    command = [*COMMAND, "listen", *arguments, "--server", f"127.0.0.1:{port}"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE) as plain,
        subprocess.Popen([*command, "--opus"], stdout=subprocess.PIPE) as opus,
    ):
        with pytest.raises(UnreachableError), Client(f"127.0.0.1:{port}") as client:
            list(client.listen([pcm(sample("music"))], CONFIG, patience_s=2))
        with running_server("--grpc-port", str(port)):
            for process in (plain, opus):
                summary = json.loads(process.stdout.readlines()[-1])["summary"]
                assert summary["seconds_by_label"] == pytest.approx(
                    {"wind_turbulence": 6}, abs=0.05
                )


def test_the_client_sends_updates(client):
    sound = pcm(sample("car", 4.8))
    messages = client.listen([sound, StreamUpdate(gain_db=-20), sound], CONFIG)
    levels = [message.level_dba for message in messages if isinstance(message, Span)]
    assert levels[13] - levels[3] == pytest.approx(-20, abs=0.11)


@given(st.integers(1, 60000), st.integers(0, 12))
def test_a_resumption_starts_at_its_sample_with_the_settings_of_that_time(size, hops):
    first = np.arange(32000, dtype="<i2").tobytes()
    second = np.arange(32000, dtype="<i2")[::-1].tobytes()
    update = StreamUpdate(sample_rate=8000, gain_db=3)
    source = [*chunks(first, size + 99), update, *chunks(second, size + 99)]
    replay = Replay(source, CONFIG.model_copy(update={"offset_s": 100}))
    assert list(replay.resumed()[1]) == source
    replay.is_news(Change(100, 101, "in_vehicle", None, 1, "speech_in_car"))
    replay.is_news(Heartbeat(round(100 + 0.48 * hops, 3), "in_vehicle"))

    config, rest = replay.resumed()
    rest = list(rest)
    audio = b"".join(item for item in rest if item is not update)
    assert config.offset_s == pytest.approx(100 + 0.48 * hops)
    assert (config.last_label, config.last_program) == ("in_vehicle", "speech_in_car")
    if hops <= 4:
        assert (config.sample_rate, update in rest) == (16000, True)
        assert audio == first[hops * 15360 :] + second
    else:
        assert (config.sample_rate, config.gain_db, update in rest) == (8000, 3, False)
        assert audio == second[hops * 7680 - 32000 :]
