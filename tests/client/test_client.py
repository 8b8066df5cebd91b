"""The typed client's live streams, and `earscape listen` on top of them."""

import json
import os
import signal
import subprocess
from contextlib import ExitStack
from threading import Event

import numpy as np
import pytest

from earscape import Change, Client, EarscapeError, ListenConfig, Options, Span, StreamSummary
from earscape.tasks import TASKS
from earscape.v1 import earscape_pb2 as pb
from tests.support.needs import ROOT, library
from tests.support.server import COMMAND, assert_one_line_error, earscape, running_server
from tests.support.sounds import SAMPLES, sample, saved, with_data_size
from tests.support.streams import chunks, pcm

CONFIG = ListenConfig(sample_rate=16000)


def test_a_stream_survives_its_server():
    audio = chunks(pcm(sample("wind", 20)))
    with ExitStack() as stack:
        first = stack.enter_context(running_server())

        def source():
            yield from audio[:100]
            answered.wait(30)
            first.process.kill()
            first.process.wait()
            stack.enter_context(running_server("--grpc-port", first.address.rpartition(":")[2]))
            yield from audio[100:]

        answered, messages = Event(), []
        with Client(first.address) as client:
            for message in client.listen(source(), CONFIG):
                messages.append(message)
                if isinstance(message, Change):
                    answered.set()
    windows = [message for message in messages if isinstance(message, Span)]
    assert [window.start_s for window in windows] == pytest.approx(0.48 * np.arange(41))
    assert [message.label for message in messages if isinstance(message, Change)] == [
        "wind_turbulence"
    ]
    assert isinstance(messages[-1], StreamSummary)
    assert messages[-1].duration_s < 19  # the second server's share


def test_a_sources_error_reaches_the_caller(client):
    def source():
        yield pcm(sample("music"))
        raise OSError("unplugged")

    with pytest.raises(OSError, match="unplugged"):
        list(client.listen(source(), CONFIG))


def test_the_command_shows_each_change(server):
    done = earscape("listen", ROOT / "samples/journey.ogg", "--fast", "--server", server.address)
    *changes, summary = done.stdout.splitlines()
    assert [line.split()[2] for line in changes] == list(SAMPLES.values())
    assert changes[0].endswith("program: wind_reduction")
    assert summary.startswith("Heard 54.0 s")


@pytest.mark.parametrize("headerless", [True, False])
def test_standard_input_is_answered_while_it_is_still_open(server, headerless):
    flags = ["--encoding", "pcm_s16le", "--sample-rate", "16000"] if headerless else []
    x = sample("wind", 12)
    command = [*COMMAND, "listen", "-", "--server", server.address, "--format", "json", *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(pcm(x) if headerless else with_data_size(saved(x), 0x7FFFFFFF))
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["window"]["label"] == "wind_turbulence"
        process.stdin.close()
        assert json.loads(process.stdout.readlines()[-1])["summary"]["duration_s"] == 12
    assert process.returncode == 0


def test_the_microphone_until_ctrl_c(server, tmp_path):
    """PortAudio records from an ALSA device that plays a file."""
    library("portaudio")
    (tmp_path / "wind.raw").write_bytes(pcm(sample("wind", 600)))
    device = f'type file slave.pcm null file "/dev/null" infile "{tmp_path}/wind.raw" format raw'
    (tmp_path / "alsa.conf").write_text(f"pcm.null {{ type null }}\npcm.default {{ {device} }}")
    command = [
        *COMMAND,
        "listen",
        "--microphone",
        "--sample-rate",
        "16000",
        "--server",
        server.address,
    ]
    variables = os.environ | {"ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf")}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=variables, text=True) as process:
        try:
            assert "program: wind_reduction" in process.stdout.readline()
        finally:
            process.send_signal(signal.SIGINT)
        assert process.stdout.readlines()[-1].startswith("Heard ")
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        ([], "--microphone"),
        (["README.md"], "not audio"),
        (["samples/wind.wav", "--model", "x"], "no model"),
    ],
)
def test_the_commands_errors(server, arguments, word):
    assert_one_line_error(
        earscape("listen", *arguments, "--server", server.address, cwd=ROOT), word
    )


def test_the_command_has_every_option_of_the_protocol(server):
    words = earscape("listen", "--help").stdout.split()
    flags = {f"--{name.replace('_', '-')}" for name in pb.ListenConfig.DESCRIPTOR.fields_by_name}
    assert flags <= set(words)
    options = [
        "--programs",
        "wind_turbulence=outdoors",
        "--spl-offset-db",
        100,
        "--scores",
        "--offset-s",
        60,
    ]
    arguments = [ROOT / "samples/wind.wav", "--fast", "--format", "json", *options]
    done = earscape("listen", *arguments, "--server", server.address)
    window = json.loads(done.stdout.splitlines()[0])["window"]
    assert (window["start_s"], window["program"], len(window["scores"])) == (60, "outdoors", 14)
    assert window["level_dba"] > 50


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
@pytest.mark.parametrize("form", ["float32", "float64", "int16", "stereo", "strided"])
def test_it_takes_arrays_as_the_engine_does(client, engine, task, form):
    x = sample("car")
    array = {
        "float32": x,
        "float64": x.astype(float),
        "int16": (x * 32768).astype(np.int16),
        "stereo": np.column_stack([x / 8, x]),
        "strided": np.repeat(x, 2)[::2],
    }[form]
    options = task.options(sample_rate=16000)
    ours, theirs = (each.run(task, array, options) for each in (client, engine))
    assert ours.model_dump(exclude={"usage"}) == theirs.model_dump(exclude={"usage"})


@pytest.mark.parametrize(
    ("array", "options", "words"),
    [
        (np.zeros(16000, "f4"), Options(), "sample_rate"),
        (np.zeros((2, 2, 8000), "f4"), Options(sample_rate=16000), "shape"),
        (np.zeros(0, "f4"), Options(sample_rate=16000), "audio"),
        (np.full(16000, np.nan), Options(sample_rate=16000), "NaN"),
    ],
    ids=["no rate", "three axes", "empty", "NaN"],
)
def test_it_refuses_arrays_as_the_engine_does(client, engine, array, options, words):
    with pytest.raises(EarscapeError, match=words) as expected:
        engine.scene(array, options)
    with pytest.raises(type(expected.value), match=words):
        client.scene(array, options)
