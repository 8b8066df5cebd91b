"""What cannot be read gets a refusal that names the cause, through every interface."""

import numpy as np
import pytest

from earscape import EarscapeError
from tests.support.server import assert_problem, earscape, running_server
from tests.support.sounds import encoded, noise, sample, saved, silence

X = sample("music", 2)
M4A = encoded(X, "ipod", "aac")


def _with(value):
    return saved(np.r_[X, value, X].astype(np.float32), subtype="FLOAT")


def _scrambled_midway():
    body = bytearray(encoded(sample("music"), "ipod", "aac"))
    quarter = len(body) // 4
    body[quarter : 3 * quarter] = np.random.default_rng(0).bytes(2 * quarter)
    return bytes(body)


REFUSALS = {
    "empty": (b"", 400, "empty_audio", "empty"),
    "header only": (saved(X[:0]), 400, "empty_audio", "no samples"),
    "too short": (saved(X[:800]), 400, "empty_audio", "too short"),
    "text": (b"Dear Earscape,\n" * 200, 415, "unsupported_audio", "not audio"),
    "image": (b"\x89PNG\r\n\x1a\n" + bytes(500), 415, "unsupported_audio", "not audio"),
    "headerless": ((X * 32768).astype("<i2").tobytes(), 415, "unsupported_audio", "encoding"),
    "M4A cut off": (M4A[: len(M4A) // 2], 422, "damaged_audio", "index"),
    "M4A scrambled": (_scrambled_midway(), 422, "damaged_audio", "damaged"),
    "NaN": (_with(np.nan), 422, "damaged_audio", "NaN"),
    "infinite": (_with(-np.inf), 422, "damaged_audio", "infinite"),
    "16-bit scale": (saved(X * 32768, subtype="FLOAT"), 422, "damaged_audio", "32768"),
    "slow rate": (saved(X, 1000), 413, "limit_exceeded", "1000 Hz"),
    "many channels": (saved(np.zeros((2000, 65))), 413, "limit_exceeded", "65 channels"),
}


@pytest.mark.parametrize("task", ["scene", "timeline", "chainsaw", "egocentric"])
@pytest.mark.parametrize("case", REFUSALS)
def test_rest_refuses(server, task, case):
    body, *expected = REFUSALS[case]
    if (task, case) == ("egocentric", "text"):  # there, text is taken for a table
        expected = [422, "feature_mismatch", "band_0"]
    assert_problem(server.post(task, body), *expected)


def test_the_command_refuses_each_in_one_line(tmp_path):
    for case, (body, *_) in REFUSALS.items():
        (tmp_path / case).write_bytes(body)
    done = earscape("scene", *REFUSALS, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    *lines, summary = done.stderr.splitlines()
    assert f"Skipped {len(REFUSALS)}" in summary
    for line, (case, (*_, word)) in zip(lines, REFUSALS.items(), strict=True):
        assert line.startswith(f"earscape: {case}: ")
        assert word in line


@pytest.mark.parametrize(
    "playlist",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile {}\n",
    ],
)
def test_a_playlist_is_not_followed(server, tmp_path, playlist):
    (tmp_path / "private.mp3").write_bytes(encoded(X, "mp3", "libmp3lame"))
    body = playlist.format(tmp_path / "private.mp3").encode()
    assert_problem(server.post("scene", body), 415, "unsupported_audio")


def test_headerless_samples_of_any_kind_are_not_mistaken_for_a_file(engine):
    for seed in range(40):
        pcm = (noise(3, seed, 10 ** (-seed / 10)).clip(-1, 1) * 32767).astype("<i2")
        with pytest.raises(EarscapeError, match="headerless"):
            engine.scene(pcm.tobytes())


def test_limits_on_bytes_and_on_decoded_length():
    limits = {"EARSCAPE_MAX_UPLOAD_BYTES": "100000", "EARSCAPE_MAX_DURATION_S": "60"}
    with running_server(**limits) as server:
        large = saved(noise(4))
        for response in (
            server.post("scene", large),
            server.post("scene", iter([large[:60000], large[60000:]])),
            server.http.post("/v1/scene", files={"file": large}),
        ):
            assert_problem(response, 413, "limit_exceeded", "100000 bytes")
        tiny_but_long = saved(silence(600), form="FLAC")
        assert_problem(server.post("scene", tiny_but_long), 413, "limit_exceeded", "60 s")
        assert server.result("scene", saved(X))["duration_s"] == 2


def test_features_under_another_task_are_sent_to_their_own(server):
    table = b"frameTime,band_0\n0,1\n"
    assert_problem(server.post("scene", table), 415, "unsupported_audio", "egocentric task")
