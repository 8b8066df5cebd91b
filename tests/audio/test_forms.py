"""Files as people really save them get the answer of the clean 16 kHz mono WAV."""

import gc

import av
import numpy as np
import pytest

from tests.support.sounds import (
    SAMPLES,
    amr,
    encoded,
    noise,
    sample,
    saved,
    with_comment,
    with_data_size,
)


def _channels(*columns):
    return saved(np.column_stack(columns))


def _joined_mp3(x):
    half = len(x) // 2
    parts = ((x[:half], 44100), (x[half:], 32000))
    return b"".join(encoded(part, "mp3", "libmp3lame", rate) for part, rate in parts)


FORMS = {
    **{
        f"{rate} Hz": lambda x, rate=rate: saved(x, rate)
        for rate in (8000, 22050, 44100, 48000, 96000, 384000)
    },
    **{
        subtype: lambda x, subtype=subtype: saved(x * 2, subtype=subtype)
        for subtype in ("PCM_U8", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW")
    },
    **{
        form: lambda x, form=form: saved(x, form=form)
        for form in ("WAVEX", "RF64", "W64", "CAF", "AIFF", "FLAC")
    },
    "ADPCM": lambda x: saved(x, subtype="IMA_ADPCM"),
    "stereo": lambda x: _channels(x, x),
    "left dead": lambda x: _channels(0 * x, x),
    "left dead at an offset": lambda x: _channels(0 * x + 0.3, x),
    "opposed": lambda x: _channels(x, -x),
    "array": lambda x: _channels(*[noise(6, seed, 1e-3) for seed in range(15)], x),
    "eight-channel FLAC": lambda x: saved(np.column_stack([0 * x] * 7 + [x]), form="FLAC"),
    "eight-channel Vorbis": lambda x: saved(
        np.column_stack([0 * x] * 7 + [x]), form="OGG", subtype="VORBIS"
    ),
    "M4A, index last": lambda x: encoded(x, "ipod", "aac", 44100),
    "M4A, lossless": lambda x: encoded(x, "ipod", "alac", 44100),
    "fragmented MP4": lambda x: encoded(x, "mp4", "aac", movflags="frag_keyframe+empty_moov"),
    "AAC": lambda x: encoded(x, "adts", "aac"),
    "WebM, no duration": lambda x: encoded(x, "webm", "libopus", seekable=False),
    "Ogg Opus": lambda x: encoded(x, "ogg", "libopus"),
    "Ogg Vorbis": lambda x: saved(x, form="OGG", subtype="VORBIS"),
    "AMR": amr,
    "MP3": lambda x: encoded(x, "mp3", "libmp3lame", 44100),
    "VBR MP3, no Xing": lambda x: encoded(x, "mp3", "libmp3lame", vbr=True, write_xing="0"),
    "MP3 with cover art": lambda x: encoded(x, "mp3", "libmp3lame", cover=True),
    "two MP3s joined": _joined_mp3,
    "FLAC of unknown length": lambda x: encoded(x, "flac", "flac", seekable=False),
    "data size 0": lambda x: with_data_size(saved(x), 0),
    "data size 0xFFFFFFFF": lambda x: with_data_size(saved(x), 0xFFFFFFFF),
    "data size too large": lambda x: with_data_size(saved(x), 10_000_000),
    "cut inside a sample": lambda x: saved(x)[:-1],
    "comment first": lambda x: with_comment(saved(x), before=True),
    "comment last": lambda x: with_comment(saved(x), before=False),
    "comment and size 0": lambda x: with_data_size(with_comment(saved(x), before=True), 0),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gets_the_clean_answer(server, form):
    for name in ("wind", "music"):
        result = server.result("scene", FORMS[form](sample(name)))
        assert result["label"] == SAMPLES[name]
        assert result["duration_s"] == pytest.approx(6, abs=0.12)  # codecs pad


@pytest.mark.parametrize("subtype", ["PCM_S8", "PCM_16", "PCM_24"])
def test_flac_of_any_depth_keeps_its_level(engine, subtype):
    x = noise(2, level=0.2)
    level_dbfs = engine.scene(saved(x, form="FLAC", subtype=subtype)).level_dbfs
    assert level_dbfs == pytest.approx(engine.scene(saved(x)).level_dbfs, abs=0.11)


@pytest.mark.parametrize("form", ["FLAC", "M4A, index last", "Ogg Opus", "MP3", "AMR"])
def test_no_decoded_audio_waits_for_the_garbage_collector(engine, form):
    def holders():
        return sum(type(item) in {av.filter.Graph, av.AudioFrame} for item in gc.get_objects())

    body = FORMS[form](sample("wind"))
    gc.disable()
    try:
        before = holders()
        engine.scene(body)
        assert holders() == before
    finally:
        gc.enable()


@pytest.mark.parametrize(
    "claimed",
    ["audio/wav", "application/x-www-form-urlencoded", "application/json", "multipart/form-data"],
)
def test_the_content_type_is_not_believed(server, claimed):
    body = encoded(sample("music"), "webm", "libopus")
    response = server.http.post("/v1/scene", content=body, headers={"content-type": claimed})
    assert response.json()["label"] == "music"


@pytest.mark.parametrize("name", ["clip.raw", "clip.mp3", "clip.m3u8"])
def test_the_name_is_not_believed(engine, tmp_path, name):
    (tmp_path / name).write_bytes(encoded(sample("music"), "ogg", "libopus"))
    assert engine.scene(tmp_path / name).label == "music"


@pytest.mark.parametrize(
    ("encoding", "dtype", "scale"), [("pcm_s16le", "<i2", 32768), ("pcm_f32le", "<f4", 1)]
)
def test_headerless_samples(server, encoding, dtype, scale):
    x = sample("wind")
    body = (np.column_stack([0 * x, x]) * scale).astype(dtype).tobytes()
    result = server.result("scene", body, encoding=encoding, sample_rate=16000, channels=2)
    assert result["scores"] == pytest.approx(server.result("scene", saved(x))["scores"], abs=1e-4)


def test_a_channel_can_be_chosen(server):
    body = _channels(sample("wind"), sample("music") / 4)
    assert server.result("scene", body)["label"] == "wind_turbulence"
    assert server.result("scene", body, channel=1)["label"] == "music"


def test_a_microphone_that_dies_is_left_for_the_other(server):
    x = sample("music", 20)
    failing = np.where(np.arange(len(x)) < len(x) // 2, x, 0)
    result = server.result("timeline", _channels(failing, x / 2))
    assert [(s["label"], s["silent"]) for s in result["segments"]] == [("music", False)]


def test_lost_pages_keep_their_place_in_time(server):
    body = encoded(sample("music", 30), "ogg", "libopus")
    third = len(body) // 3
    result = server.result("timeline", body[:third] + body[2 * third :])
    assert result["duration_s"] == pytest.approx(30, abs=0.1)
    assert result["summary"]["silent_s"] == pytest.approx(10, abs=2)
