import gzip
import io
import zlib

import httpx
import numpy as np
import pytest

from earscape.features.descriptors import DescriptorSettings
from earscape.tasks import TASKS
from tests.support.server import assert_problem
from tests.support.sounds import sample, saved
from tests.support.streams import pcm

CLIP = saved(sample("wind"))
LABELLED = {"content-encoding": "gzip"}


def form(content):
    request = httpx.Request("POST", "/", files={"file": ("clip.gz", content)})
    return request.read(), {"content-type": request.headers["content-type"]}


def forms_of(content):
    """Return each way to send a file gzipped, as a body and its headers."""
    zipped = gzip.compress(content)
    plain_form, form_type = form(content)
    return {
        "bare": (zipped, {}),
        "labelled": (zipped, LABELLED),
        "twice": (gzip.compress(zipped), LABELLED),
        "members": (gzip.compress(content[:999]) + gzip.compress(content[999:]), LABELLED),
        "deflate": (zlib.compress(content), {"content-encoding": "deflate"}),
        "in a form": form(zipped),
        "around a form": (gzip.compress(plain_form), form_type | LABELLED),
    }


def assert_same_in_every_form(server, task, content, **options):
    expected = server.result(task, content, **options) | {"usage": 0}
    for name, (body, headers) in forms_of(content).items():
        response = server.http.post(f"/v1/{task}", content=body, headers=headers, params=options)
        assert response.json() | {"usage": 0} == expected, name


@pytest.mark.parametrize("task", TASKS)
def test_gzipped_audio_gives_the_same_answer(server, task):
    assert_same_in_every_form(server, task, CLIP)


def test_gzipped_headerless_samples(server):
    raw = {"encoding": "pcm_s16le", "sample_rate": 16000}
    assert_same_in_every_form(server, "scene", pcm(sample("wind", 90)), **raw)


def test_a_gzipped_table_of_features(server):
    settings = DescriptorSettings()
    table = io.BytesIO()
    values = settings.extractor()(sample("car"))
    np.savetxt(table, values, "%.3f", ",", header=",".join(settings.columns), comments="")
    assert_same_in_every_form(server, "egocentric", table.getvalue())


@pytest.mark.parametrize("headers", [{}, LABELLED])
def test_a_bomb_is_refused_early(server, headers):
    bomb = gzip.compress(CLIP[:44]) + gzip.compress(bytes(16 << 20)) * 256  # 4 GiB
    response = server.http.post("/v1/scene", content=bomb, headers=headers)
    assert_problem(response, 413, "limit_exceeded", "gzip")


@pytest.mark.parametrize("body", [gzip.compress(CLIP)[:-100], CLIP])
def test_a_body_that_is_not_what_its_encoding_says(server, body):
    response = server.http.post("/v1/scene", content=body, headers=LABELLED)
    assert_problem(response, 422, "damaged_audio", "Content-Encoding")


@pytest.mark.parametrize("seconds", [30, 600])
def test_an_answer_is_gzipped_for_a_client_that_accepts_it(server, seconds):
    body = saved(sample("wind", seconds))
    zipped, plain = (
        server.http.post("/v1/timeline", content=body, headers={"accept-encoding": accepted})
        for accepted in ("gzip", "identity")
    )
    assert zipped.headers["content-encoding"] == "gzip"
    assert "content-encoding" not in plain.headers
    assert zipped.json()["windows"] == plain.json()["windows"]
    assert zipped.num_bytes_downloaded < plain.num_bytes_downloaded / 4
