import subprocess
import sys
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

import earscape
from tests.support.needs import ROOT
from tests.support.sounds import RATE, sample

WIND = ROOT / "samples/wind.wav"


def test_every_form_of_audio_gives_the_rest_answer(server):
    expected = server.result("scene", WIND.read_bytes())["scores"]
    x = sample("wind")
    with WIND.open("rb") as file:
        results = [earscape.scene(audio) for audio in (WIND, str(WIND), WIND.read_bytes(), file)]
    arrays = (x, x.astype(np.float64), (x * 32768).astype(np.int16), np.column_stack([x, x]))
    for result in (*results, *(earscape.scene(array, sample_rate=RATE) for array in arrays)):
        assert result.scores == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("audio", "options", "word"),
    [
        (WIND, {"gain_db": 1000}, "gain_db"),
        (np.zeros(RATE), {}, "sample_rate"),
        (np.zeros((2, RATE)), {"sample_rate": RATE}, "channels"),
        (np.zeros(RATE, np.int64), {"sample_rate": RATE}, "int64"),
        (np.zeros(0), {"sample_rate": RATE}, "too short"),
    ],
)
def test_mistakes_raise_our_error(audio, options, word):
    with pytest.raises(earscape.EarscapeError, match=word):
        earscape.timeline(audio, **options)


def test_clock_times_cross_a_change_to_summer_time():
    start = datetime(2026, 3, 29, 1, 59, 58, tzinfo=ZoneInfo("Europe/Berlin"))
    assert (
        earscape.scene(WIND, start_time=start).end_time.isoformat() == "2026-03-29T03:00:04+02:00"
    )


def test_serving_needs_no_tensorflow_and_turns_telemetry_off():
    script = (
        "import os, sys; os.environ['ORT_DISABLE_TELEMETRY'] = '0'; import earscape;"
        "assert 'onnxruntime' not in sys.modules;"
        "assert os.environ['ORT_DISABLE_TELEMETRY'] == '1';"
        "import earscape.server.process;"
        f"earscape.scene({str(WIND)!r}); print('tensorflow' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
