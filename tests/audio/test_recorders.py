"""A recording's true time, from its metadata and its name."""

import gzip
import io
import struct
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earscape.audio.recorders import RecordingInfo, TimeOrigin, recording_info
from tests.audio.reading import chunk, with_chunks
from tests.support.sounds import noise, saved, with_data_size

WAV = saved(noise(2))
FLAC = saved(noise(2), form="FLAC")
LOCAL = "2026-03-14T05:30:00"
NAMES = {
    "20260314_053000.WAV": LOCAL,
    "20260314_053000T.WAV": LOCAL,
    "24F319055FDF2F5B_20260314_053000.WAV": LOCAL,
    "69B4F258.WAV": f"{LOCAL}+00:00",
    "UNIT_0+1_20260314$053000.wav": LOCAL,
    "00001234_000001_20260314_053000.wav": LOCAL,
    "S1_20260314_053000(-0500).wav": f"{LOCAL}-05:00",
    "SwiftOne_20260314_053000_(+0530).wav": f"{LOCAL}+05:30",
    "20260314T053000+1000_REC.wav": f"{LOCAL}+10:00",
    "S20260314T053000250+1000.wav": f"{LOCAL}.250000+10:00",
    "S20260314T053000.250000+1000_E20260314T063000.000000+1000.wav": f"{LOCAL}.250000+10:00",
    "20260314_053000Z.wav": f"{LOCAL}+00:00",
    "2026-03-14-05-30-00-UTC.wav": f"{LOCAL}+00:00",
    "20260314_053000_UTC+8.wav": f"{LOCAL}+08:00",
    "2026-03-14T05:30:00-03:30.flac": f"{LOCAL}-03:30",
    "20260314_053000-0001.wav": LOCAL,
    "20260314_053000-060000.wav": LOCAL,
    "20260314_053000Zoo.wav": LOCAL,
    "20260314_053000_AM12.wav": LOCAL,
    "20260314_123000_AM.wav": "2026-03-14T12:30:00",
    "20260314_053000_PM.wav": LOCAL,
    "2026-03-14_05-30-00.wav": LOCAL,
    "2026_03_14_05_30_00.mp3": LOCAL,
    "2026-03-14-birdnet-05:30:00.wav": LOCAL,
    "Robin-85-2026-03-14-birdnet-RTSP_1-05:30:00.mp3": LOCAL,
    "260314_053000.WAV": LOCAL,
    "260314-053000_Tr1.WAV": LOCAL,
    "Voice 260314_053000.m4a": LOCAL,
    "20260314053000.wav": LOCAL,
    "1234.260314053000.wav": LOCAL,
    "1234.201203053000.wav": "2020-12-03T05:30:00",
    "WhatsApp Audio 2026-03-14 at 5.30.00\u202fPM.opus": "2026-03-14T17:30:00",
    "Recording 2026-03-14 12.30.00 AM.m4a": "2026-03-14T00:30:00",
    "PXL_20260314_053000250.mp4": f"{LOCAL}.250000+00:00",
    "1773466200250.csv.gz": f"{LOCAL}.250000+00:00",
    "S20260314T053000250+1000_1234.250101000000.npy": f"{LOCAL}.250000+10:00",
    "19700101_000012.WAV": "1970-01-01T00:00:12",
    "20250101_000000/20260314_053000.wav": LOCAL,
}
NO_TIMES = [
    "ZOOM0001.WAV", "20261314_053000.wav", "20260314_253000.wav", "00000001.WAV", "60000001.WAV",
    "DEADBEEF.WAV", "5f3a9c21.wav", "260314_0001.wav", "000101_000002.wav", "891011_121314.wav",
    "1234567890123.csv", "9999999999999.csv.gz", "120260314_053000.wav", "20260314_0530001.wav",
    "20991231235959.wav", "AUD-20260314-WA0001.opus", "20260314_053000/a.wav", "1-100032-A-0.wav",
    "103-121212-101010.flac", "2026-03-14.wav", "\udcff.wav", "",
]  # fmt: skip


def _start(body, name=None):
    start = recording_info(body and io.BytesIO(body), name).start
    return start and start.isoformat()


def _comment(text):
    artist = chunk(b"IART", b"AudioMoth 24F319055FDF2F5B\0")
    return chunk(b"LIST", b"INFO" + chunk(b"ICMT", text.encode() + b"\0") + artist)


def _guano(time, more=""):
    return chunk(b"guan", f"GUANO|Version: 1.0\nTimestamp: {time}\n{more}".encode())


def _bext(time=b"2026-03-1405:30:00"):
    return chunk(b"bext", bytes(320) + time + bytes(264))


def _flac(kind, body):
    return FLAC[:42] + bytes([kind]) + len(body).to_bytes(3) + body + FLAC[42:]


def _flac_tags(*tags):
    fields = b"".join(struct.pack("<I", len(tag)) + tag for tag in tags)
    return _flac(4, struct.pack("<I3sI", 3, b"abc", len(tags)) + fields)


@pytest.mark.parametrize("name", NAMES)
def test_names(name):
    assert _start(None, name) == NAMES[name]


@pytest.mark.parametrize("name", NO_TIMES)
def test_digits_that_only_look_like_a_time(name):
    assert recording_info(None, name) == RecordingInfo()


@pytest.mark.parametrize(
    ("wording", "offset"),
    [
        ("by AudioMoth 24F319055FDF2F5B at gain setting 2", "+00:00"),
        ("(UTC) by AudioMoth 24F319055FDF2F5B at gain setting 2", "+00:00"),
        ("(UTC-5) by AudioMoth 24F319055FDF2F5B", "-05:00"),
        ("(UTC+10) during deployment 0123456789ABCDEF at medium gain", "+10:00"),
        ("(UTC+5:45) by AudioMoth 24F319055FDF2F5B", "+05:45"),
        ("(UTC-0:30) by AudioMoth 24F319055FDF2F5B", "-00:30"),
    ],
)
def test_audiomoth_comments(wording, offset):
    body = with_chunks(WAV, _comment(f"Recorded at 05:30:00 14/03/2026 {wording}."))
    for variant in (body, with_data_size(body, 0), gzip.compress(body)):
        assert _start(variant, "20200101_000000.WAV") == LOCAL + offset
    info = recording_info(io.BytesIO(body), None)
    assert (info.origin, info.serial) == (TimeOrigin.AUDIOMOTH_COMMENT, "24F319055FDF2F5B")


@pytest.mark.parametrize(
    ("written", "start"),
    [
        (f"{LOCAL}+08:00", f"{LOCAL}+08:00"),
        ("2026-03-14 05:30:00-5:00", f"{LOCAL}-05:00"),
        (f"{LOCAL}.25Z\r", f"{LOCAL}.250000+00:00"),
        (LOCAL, LOCAL),
        ("yesterday", None),
        (f"{LOCAL}+99:00", None),
    ],
)
def test_guano_after_the_samples(written, start):
    body = with_chunks(WAV, after=_guano(written, "Serial: S4A01\nLoc Position: 1.5 -110.25\n"))
    info = recording_info(io.BytesIO(body), None)
    assert _start(body) == start
    assert (info.serial, info.latitude, info.longitude) == ("S4A01", 1.5, -110.25)


def test_a_song_meters_own_chunk():
    fields = {0: b"\1\0", 2: b"S4A01", 5: b"2026-03-14 05:30:00+10:00", 6: b"WGS84,27.5,S,153,E"}
    wamd = b"".join(struct.pack("<HI", key, len(text)) + text for key, text in fields.items())
    info = recording_info(io.BytesIO(with_chunks(WAV, after=chunk(b"wamd", wamd))), None)
    assert (info.start.isoformat(), info.serial) == (f"{LOCAL}+10:00", "S4A01")
    assert (info.latitude, info.longitude) == (-27.5, 153)


@pytest.mark.parametrize("position", ["0 0", "91 10", "nan nan", "10", "1e400 2"])
def test_positions_that_are_none(position):
    body = with_chunks(WAV, _guano(LOCAL, f"Loc Position: {position}"))
    assert recording_info(io.BytesIO(body), None).latitude is None


def test_a_local_time_takes_the_offset_of_the_same_time():
    body = with_chunks(WAV, _bext())
    assert _start(body, "ZOOM0001.WAV") == LOCAL
    assert _start(body, "20260314_053000+0800.wav") == f"{LOCAL}+08:00"
    assert _start(body, "20260314_091100+0800.wav") == LOCAL
    assert _start(with_chunks(WAV, _bext(bytes(18))), "260314_053000.WAV") == LOCAL
    assert _start(with_chunks(body, after=_guano("2025-01-01T00:00:00"))) == "2025-01-01T00:00:00"


def test_the_same_tags_in_flac():
    comment = b"comment=Recorded at 05:30:00 14/03/2026 (UTC-5) by AudioMoth 24F319055FDF2F5B"
    guano = _guano(f"{LOCAL}Z")
    assert _start(_flac_tags(comment)) == f"{LOCAL}-05:00"
    assert _start(_flac_tags(b"GUANO=" + guano[8:])) == f"{LOCAL}+00:00"
    assert _start(_flac_tags(b"DATE=2026-03-14", b"creation_time=05:30:00")) == LOCAL
    assert _start(_flac_tags(b"DATE=2026-03-14")) is None
    assert _start(_flac(2, b"riff" + guano)) == f"{LOCAL}+00:00"


@given(st.integers(0, 2**32), st.text())
def test_damage_raises_nothing_and_the_file_is_rewound(seed, name):
    rng = np.random.default_rng(seed)
    tagged = with_chunks(
        WAV[:100], _bext() + _comment("x") + chunk(b"wamd", bytes(9)), _guano(LOCAL)
    )
    for whole in (tagged, _flac_tags(b"a=b")[:200], gzip.compress(tagged)) * 20:
        body = np.frombuffer(whole, np.uint8).copy()
        body[rng.integers(0, len(body), 6)] = rng.choice([0, 255, 48, 1], 6)
        file = io.BytesIO(body[: rng.integers(2 * len(body))].tobytes())
        file.seek(3)
        assert isinstance(recording_info(file, name), RecordingInfo)
        assert file.tell() == 0


def test_ffmpeg_is_not_loaded():
    code = "import sys, earscape.audio.recorders; sys.exit('av' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
