"""All of the audio is read, and nothing else, whatever a header claims."""

import gzip
import io

import numpy as np
import pytest
import soundfile
import soxr

from earscape.audio.compressed import read_pipe
from earscape.audio.limits import Limits
from earscape.audio.options import AudioOptions
from earscape.audio.source import probe, read_blocks
from earscape.errors import DamagedAudioError, EarscapeError, LimitExceededError
from tests.audio.reading import chunk, decoded, length_s, probed_s, with_chunks
from tests.support.sounds import RATE, amr, encoded, noise, sample, saved, with_data_size

X = sample("music", 2)
WAV = saved(X)
CLEAN = decoded(WAV)
GUANO = chunk(b"guan", b"GUANO|Version: 1.0\nNote: " + b"~" * 2000)
CONTAINERS = ["WAV", "WAVEX", "RF64", "W64", "AIFF", "CAF"]
COMPRESSED = {
    "MP3": lambda x: encoded(x, "mp3", "libmp3lame"),
    "VBR MP3": lambda x: encoded(x, "mp3", "libmp3lame", vbr=True, write_xing="0"),
    "AAC": lambda x: encoded(x, "adts", "aac"),
    "M4A": lambda x: encoded(x, "ipod", "aac"),
    "3GA": lambda x: encoded(x, "mp4", "aac", movflags="frag_keyframe+empty_moov"),
    "TS": lambda x: encoded(x, "mpegts", "aac"),
    "Matroska": lambda x: encoded(x, "matroska", "aac"),
    "WebM": lambda x: encoded(x, "webm", "libopus", seekable=False),
    "Opus": lambda x: encoded(x, "ogg", "libopus"),
    "Vorbis": lambda x: saved(x, form="OGG", subtype="VORBIS"),
    "FLAC": lambda x: saved(x, form="FLAC"),
    "WavPack": lambda x: encoded(x, "wv", "wavpack"),
    "ADPCM": lambda x: saved(x, subtype="IMA_ADPCM"),
    "AMR": amr,
}


def _stale(x, **how):
    """Return a file that has the header that its first quarter would have."""
    short = saved(x[: len(x) // 4], **how)
    return short + saved(x, **how)[len(short) :]


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "ULAW"])
@pytest.mark.parametrize("form", CONTAINERS)
def test_a_stale_header_and_a_join_lose_and_add_nothing(form, subtype):
    whole = saved(X, form=form, subtype=subtype)
    clean = soundfile.read(io.BytesIO(whole), dtype="float32", always_2d=True)[0]
    stale = _stale(X, form=form, subtype=subtype)
    assert np.array_equal(decoded(stale), clean)
    assert np.array_equal(decoded(whole + stale + whole), np.tile(clean, (3, 1)))


@pytest.mark.parametrize("size", [0, 2, 16001, 63000, 70000, 0x7FFFFFFF, 0xFFFFFFFF])
@pytest.mark.parametrize("trailer", [b"", GUANO, GUANO + chunk(b"LIST", b"INFOx")])
def test_metadata_and_inner_headers_are_never_samples(size, trailer):
    body = with_data_size(WAV, size) + trailer
    assert np.array_equal(decoded(body), CLEAN)
    assert np.array_equal(decoded(body * 3), np.tile(CLEAN, (3, 1)))


@pytest.mark.parametrize(
    "trailer",
    [
        bytes(1 << 20),
        b"\r\n",
        b"TAG" + b"x" * 125,
        b"ID3\x03\0\0\0\0\x10\0" + b"x" * 2048,
        chunk(b"Abcd", b"x" * 5000),
        GUANO[:1500],
        GUANO + b"\xff" * 5000,
    ],
    ids=["zeros", "line end", "ID3v1", "ID3v2", "unknown chunk", "cut chunk", "chunk and junk"],
)
def test_what_follows_a_true_header_is_left_out(trailer):
    assert np.array_equal(decoded(WAV + trailer), CLEAN)
    assert np.array_equal(decoded(WAV + trailer + WAV), np.tile(CLEAN, (2, 1)))


def test_odd_sizes_with_and_without_their_padding():
    padded = saved(X[:16001], subtype="PCM_U8")
    for body in (padded, padded[:-1]):
        assert len(decoded(body * 3)) == 3 * 16001
        assert len(decoded(body + GUANO)) == 16001
    odd = chunk(b"note", b"abc")
    for extra in (odd, odd[:-1]):
        assert np.array_equal(decoded(with_chunks(WAV, extra)), CLEAN)


@pytest.mark.parametrize("second", [(48000, 1), (8000, 1), (16000, 2), (44100, 3)])
@pytest.mark.parametrize("first_channels", [1, 2])
def test_joined_files_of_other_shapes_keep_their_sound(second, first_channels):
    rate, channels = second
    tone = (0.2 * np.sin(np.arange(2 * RATE) * 0.1)).astype(np.float32)
    later = np.column_stack([0 * tone] * (channels - 1) + [tone])
    samples = decoded(saved(np.column_stack([X] * first_channels)) + saved(later, rate, "FLAC"))
    assert samples.shape == (4 * RATE, first_channels)
    assert samples[2 * RATE + 200 : -200, -1] == pytest.approx(tone[200:-200], abs=2e-3)


def test_a_join_that_would_multiply_the_audio_is_refused():
    wide = io.BytesIO()
    soundfile.write(wide, np.zeros((10, 64)), 768000, format="WAV")
    with pytest.raises(LimitExceededError, match="one by one"):
        decoded(wide.getvalue() + WAV)
    with pytest.raises(LimitExceededError, match="few samples each"):
        decoded(saved(X[:2]) * 10_000)


@pytest.mark.parametrize("claimed", [1400 * 192000 * 16 % 2**32, 0xFFFFFFFF])
def test_a_wav_past_4_gib(tmp_path, claimed):
    header = io.BytesIO()
    soundfile.write(header, np.zeros((0, 8)), 192000, "PCM_16", format="WAV")
    with (tmp_path / "big.wav").open("wb") as file:
        file.write(with_data_size(header.getvalue(), claimed))
        file.truncate(44 + 1400 * 192000 * 16)  # sparse
    assert probed_s(tmp_path / "big.wav") == 1400
    if claimed < 2**31:  # the other takes seconds to search for joins
        with pytest.raises(LimitExceededError, match="1399 s"):
            next(read_blocks(tmp_path / "big.wav", AudioOptions(), Limits(1399)))


@pytest.mark.parametrize("form", COMPRESSED)
def test_compressed_files_joined_padded_or_gzipped(form, tmp_path):
    body = COMPRESSED[form](sample("music", 7))
    alone_s = length_s(body)
    assert alone_s == pytest.approx(7, abs=0.07)
    assert length_s(gzip.compress(body)) == alone_s
    for variant, times in ((body, 1), (body * 3, 3), (body + bytes(3 << 20), 1)):
        (tmp_path / "file").write_bytes(variant)
        assert length_s(variant) == pytest.approx(times * alone_s, abs=0.1)
        assert probed_s(tmp_path / "file") == pytest.approx(times * alone_s, abs=0.1)


@pytest.mark.parametrize("form", ["FLAC", "MP3", "Opus", "Matroska"])
def test_the_probe_does_not_believe_a_file_that_was_cut_off(form, tmp_path):
    body = COMPRESSED[form](sample("music", 30))
    (tmp_path / "file").write_bytes(body[: len(body) // 2])
    assert probed_s(tmp_path / "file") == pytest.approx(length_s(tmp_path / "file"), abs=0.3)


@pytest.mark.parametrize("count", [1601, 4096, 100_003, 500_000])
def test_the_probe_is_exact_for_lossless_audio(count, tmp_path):
    x = np.resize(X, (count, 2))
    flac = saved(x, form="FLAC")
    for content in (saved(x), flac, gzip.compress(flac)):
        (tmp_path / "file").write_bytes(content)
        assert probe(tmp_path / "file", AudioOptions()) == (count / RATE, RATE, 2)
    (tmp_path / "file").write_bytes(saved(x)[44:])
    options = AudioOptions(encoding="pcm_s16le", sample_rate=8000)
    assert probe(tmp_path / "file", options) == (count / 4000, 8000, 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"text", "not audio"), (WAV[:44], "no samples"), (saved(X, 1000), "1000 Hz")],
    ids=["empty", "text", "header", "slow"],
)
def test_the_probe_refuses_as_decoding_does(content, cause, tmp_path):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(EarscapeError, match=cause):
        probed_s(tmp_path / "file")


@pytest.mark.parametrize("form", ["Matroska", "WebM", "Opus", "M4A", "TS", "FLAC"])
@pytest.mark.parametrize("share", [0.1, 0.3, 0.5, 0.7])
def test_damage_moves_no_later_sound(form, share):
    x = noise(20, level=0.01)
    x[19 * RATE :] += 0.5 * np.sin(np.arange(RATE) * 0.2)
    body = bytearray(COMPRESSED[form](x))
    at = int(share * len(body))
    body[at : at + 512] = bytes(512)
    samples = decoded(bytes(body))[:, 0]
    rate = RATE if form == "FLAC" else 48000
    envelope = np.abs(soxr.resample(samples, rate, RATE))[17 * RATE :]
    assert 17 + np.argmax(envelope > 0.3) / RATE == pytest.approx(19, abs=0.25)


@pytest.mark.parametrize(
    ("form", "at", "count"),
    [
        ("MP3", 50_000, 16384), ("AAC", 50_000, 16384), ("Matroska", 600, 512),
        ("Opus", 4000, 512), ("FLAC", 4000, 512),
    ],
)  # fmt: skip
def test_holes_that_no_timestamp_shows_keep_their_time(form, at, count, tmp_path):
    body = bytearray(COMPRESSED[form](sample("music", 20) + noise(20, level=0.003)))
    body[at : at + count] = bytes(count)
    (tmp_path / "file").write_bytes(body)
    assert length_s(tmp_path / "file") == pytest.approx(20, abs=0.15)
    assert probed_s(tmp_path / "file") == pytest.approx(20, abs=0.15)


def test_a_joined_files_cover_and_a_late_start_are_no_holes():
    tag = b"ID3\x03\0\0\0\x02\0\0" + bytes(1 << 15)
    for body in (COMPRESSED["VBR MP3"](X), COMPRESSED["AAC"](X)):
        assert length_s(body + tag + body) == pytest.approx(4, abs=0.15)
    late = encoded(X, "matroska", "aac", output_ts_offset="10")
    assert length_s(late) == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("form", ["WebM", "Opus", "MP3", "TS"])
def test_a_pipe(form):
    blocks = list(read_pipe(io.BytesIO(COMPRESSED[form](X)).read, Limits()))
    assert sum(len(block.samples) for block in blocks) / 48000 == pytest.approx(2, abs=0.1)


def test_gzip(engine):
    assert np.array_equal(decoded(gzip.compress(WAV) * 2 + bytes(99)), np.tile(CLEAN, (2, 1)))
    pcm = {"encoding": "pcm_s16le", "sample_rate": RATE}
    assert np.array_equal(decoded(gzip.compress(WAV[44:]), **pcm), CLEAN)
    with pytest.raises(DamagedAudioError, match="gzip"):
        engine.scene(gzip.compress(WAV)[:-100])
    with pytest.raises(LimitExceededError, match="without gzip"):
        engine.scene(gzip.compress(WAV) + gzip.compress(bytes(1 << 20)) * 5000)
