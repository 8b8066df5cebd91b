"""Whatever is sent, under a cap on memory and time: no 500, no crash and no hang."""

import gzip
import io
import re
import subprocess
import sys

import numpy as np
import pytest

from earscape.features.descriptors import DescriptorSettings
from tests.support.needs import program
from tests.support.server import COMMAND, running_server
from tests.support.sounds import amr, encoded, sample, saved

X = sample("music", 2)
# Any other null is a NaN. A lost packet becomes digital silence, which has no ratio.
RIGHTLY_NULL = re.compile(
    r'"wearer_speaking":null|"level_dba":-120.0,"speech_probability":0.0,"snr_db":null'
)


def _features(form):
    settings = DescriptorSettings()
    file = io.BytesIO()
    values = settings.extractor()(X)
    if form == "npy":
        np.save(file, values)
    else:
        np.savetxt(file, values, "%.3f", ",", header=",".join(settings.columns), comments="")
    return gzip.compress(file.getvalue(), mtime=0) if form == "gzip" else file.getvalue()


INTACT = {
    **{
        form: lambda f=form: saved(X, form=f)
        for form in ("WAV", "RF64", "W64", "CAF", "AIFF", "FLAC")
    },
    "float WAV": lambda: saved(X, subtype="FLOAT"),
    "Vorbis": lambda: saved(X, form="OGG", subtype="VORBIS"),
    "M4A": lambda: encoded(X, "ipod", "aac"),
    "AAC": lambda: encoded(X, "adts", "aac"),
    "MP3": lambda: encoded(X, "mp3", "libmp3lame"),
    "WebM": lambda: encoded(X, "webm", "libopus"),
    "Opus": lambda: encoded(X, "ogg", "libopus"),
    "AMR": lambda: amr(X),
    **{form: lambda f=form: _features(f) for form in ("npy", "csv", "gzip")},
}


@pytest.fixture(scope="module")
def capped():
    command = [program("prlimit"), f"--data={1500 << 20}", *COMMAND]
    with running_server(command=command, EARSCAPE_MAX_DURATION_S="600") as server:
        server.http.timeout = 20
        yield server
        assert server.process.poll() is None
        assert "Traceback" not in server.log.read_text()


@pytest.mark.parametrize("form", INTACT)
def test_seeded_corruptions(capped, form):
    intact = np.frombuffer(INTACT[form](), np.uint8)
    rng = np.random.default_rng(0)
    tasks = ["egocentric"] if form.islower() else ["scene", "timeline", "chainsaw", "egocentric"]
    for turn in range(60):
        body = intact[: rng.integers(8, len(intact))].copy() if turn % 5 == 0 else intact.copy()
        reach = min(len(body), rng.choice([64, 600, len(body)]))
        body[rng.integers(reach, size=3)] = rng.choice([0, 255, rng.integers(256)], 3)
        response = capped.post(tasks[turn % len(tasks)], body.tobytes())
        assert response.status_code < 500, turn
        assert response.is_error or "null" not in RIGHTLY_NULL.sub("", response.text), turn


def test_schemathesis(capped, tmp_path):
    checks = "not_a_server_error,status_code_conformance,"
    checks += "content_type_conformance,response_schema_conformance"
    schemathesis = [
        sys.executable,
        "-c",
        "from schemathesis.cli import schemathesis; schemathesis()",
    ]
    options = ["--checks", checks, "--max-examples", "30", "--seed", "0", "--request-timeout", "20"]
    url = f"{capped.http.base_url}/openapi.json"
    done = subprocess.run(
        [*schemathesis, "run", url, *options],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout
