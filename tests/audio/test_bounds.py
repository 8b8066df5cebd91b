"""No input takes work out of proportion to its audio, or after it is abandoned."""

import contextvars
import gzip
import io
import os
import struct
import subprocess
import sys
import tempfile
import zlib
from concurrent.futures import CancelledError
from fractions import Fraction
from threading import Event, Thread

import av
import numpy as np
import pytest

from earscape.audio.source import opened
from earscape.errors import (
    LimitExceededError,
    OverloadedError,
    UnsupportedAudioError,
)
from earscape.io.cancellation import abandoned
from tests.audio.reading import length_s
from tests.support.sounds import RATE, encoded, noise, sample, saved, with_data_size

X = sample("music", 6)
MP3 = encoded(X, "mp3", "libmp3lame")
FLAC = saved(X, form="FLAC")
_MEASURE = """
import sys
from earscape import EarscapeError
from tests.audio.reading import length_s
try:
    print(round(length_s(sys.argv[1])))
except EarscapeError as error:
    print(error.code)
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1])
"""


def _outcome_and_peak_mb(path):
    if sys.platform != "linux":
        pytest.skip("peak memory is read from /proc")
    done = subprocess.run([sys.executable, "-c", _MEASURE, path], capture_output=True, check=True)
    outcome, peak_kb = done.stdout.split()
    return outcome.decode(), int(peak_kb) / 1024


@pytest.mark.parametrize("body", [MP3, FLAC], ids=["MP3", "FLAC"])
@pytest.mark.parametrize(("tail", "outcome"), [(b"", "6"), (b"end", "damaged_audio")])
def test_padding_takes_flat_memory(tmp_path, body, tail, outcome):
    with (tmp_path / "padded").open("wb") as file:
        file.write(body)
        file.truncate(800_000_000)  # sparse
        file.seek(0, os.SEEK_END)
        file.write(tail)
    found, peak_mb = _outcome_and_peak_mb(tmp_path / "padded")
    assert found == outcome
    assert peak_mb < 300


def test_a_huge_cover_is_not_decoded(tmp_path):
    def part(name, body):
        return (
            struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
        )

    rows = zlib.compressobj(1)
    pixels = b"".join(rows.compress(bytes(1 + 4 * 9000)) for _ in range(9000)) + rows.flush()
    header = struct.pack(">IIBBBBB", 9000, 9000, 8, 6, 0, 0, 0)
    png = b"\x89PNG\r\n\x1a\n" + part(b"IHDR", header) + part(b"IDAT", pixels) + part(b"IEND", b"")
    picture = b"\0image/png\0\3\0" + png
    frame = b"APIC" + struct.pack(">IH", len(picture), 0) + picture
    size = bytes(len(frame) >> shift & 127 for shift in (21, 14, 7, 0))
    (tmp_path / "song").write_bytes(b"ID3\3\0\0" + size + frame + MP3)
    outcome, peak_mb = _outcome_and_peak_mb(tmp_path / "song")
    assert outcome == "6"
    assert peak_mb < 200


def _matroska(starts_s, samples=800):
    """Return packets of 8-bit samples that start at these times."""
    file = io.BytesIO()
    with av.open(file, "w", "matroska") as container:
        stream = container.add_stream("pcm_u8", 8000, layout="mono")
        for start_s in starts_s:
            packet = av.Packet(b"\x90" * samples)
            packet.stream = stream
            packet.time_base = Fraction(1, 1000)
            packet.pts = packet.dts = round(start_s * 1000)
            container.mux(packet)
    return file.getvalue()


def test_a_pause_is_kept_but_a_leap_is_refused():
    assert length_s(_matroska([0, 0.1, 300])) == pytest.approx(300.1)
    assert length_s(_matroska(np.arange(50) * 0.2)) == pytest.approx(9.9, abs=0.25)
    for starts_s in ([0, 36000], range(0, 36000, 500)):
        with pytest.raises(LimitExceededError, match="timestamps jump"):
            length_s(_matroska(starts_s))


def test_packets_of_one_sample_are_refused():
    with pytest.raises(LimitExceededError, match="almost no audio"):
        length_s(_matroska(np.arange(20_000) / 8000, samples=1))


class _Watched(io.BytesIO):
    """Calls back, once, when a megabyte has been read."""

    def __init__(self, data, callback):
        super().__init__(data)
        self.callback = callback
        self.total = 0

    def read(self, count=-1):
        data = super().read(count)
        self.total += len(data)
        if self.total - len(data) < 1 << 20 <= self.total:
            self.callback()
        return data


BARREN = {
    "zeros": lambda: MP3 + bytes(30 << 20),
    "junk after MP3": lambda: MP3 + b"x" * (30 << 20),
    "junk after FLAC": lambda: FLAC + b"x" * (30 << 20),
    "stale header": lambda: with_data_size(saved(X), 0) + b"x" * (30 << 20),
    "empty gzip members": lambda: gzip.compress(b"") * (1 << 19),
}


@pytest.mark.parametrize("kind", BARREN)
def test_reading_stops_once_it_is_abandoned(kind):
    signal = Event()
    file = _Watched(BARREN[kind](), signal.set)
    context = contextvars.copy_context()
    context.run(abandoned.set, signal)
    with pytest.raises(CancelledError):
        context.run(length_s, file)
    assert file.total < 4 << 20


def test_others_decode_while_one_file_yields_nothing():
    lengths_s = []

    def decode_another():
        other = Thread(target=lambda: lengths_s.append(length_s(FLAC)), daemon=True)
        other.start()
        other.join(20)
        assert lengths_s

    length_s(_Watched(MP3 + b"x" * (3 << 20), decode_another))
    assert lengths_s == [pytest.approx(6)]


def test_a_temporary_folder_that_cannot_be_written_to(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    large = saved(noise(200))
    with pytest.raises(OverloadedError, match="TMPDIR"):
        length_s(gzip.compress(large, 1))
    file = io.BytesIO(b"x" + large)
    file.seek(1)
    with pytest.raises(OverloadedError, match="TMPDIR"), opened(file):
        pass


@pytest.mark.parametrize(
    ("form", "codec"),
    [
        ("mpegts", "mp2"), ("mpegts", "ac3"), ("3gp", "aac"), ("avi", "pcm_s16le"), ("flv", "aac"),
        ("mpeg", "mp2"), ("ac3", "ac3"), ("au", "pcm_s16be"), ("caf", "alac"), ("mov", "pcm_u8"),
    ],
)  # fmt: skip
def test_containers_of_cameras_and_phones(engine, form, codec):
    result = engine.scene(encoded(X, form, codec))
    assert result.label == "music"
    assert result.duration_s == pytest.approx(6, abs=0.1)


def test_nist_sphere():
    assert length_s(saved(X, form="NIST")) == pytest.approx(6)


def test_codecs_without_a_decoder_are_named():
    wav = saved(noise(1), RATE)
    with pytest.raises(UnsupportedAudioError, match="W4V"):
        length_s(wav[:20] + b"AW" + wav[22:])
    with pytest.raises(UnsupportedAudioError, match="WAC"):
        length_s(b"WAac\4\1" + wav[44:])


@pytest.mark.parametrize(
    ("form", "codec"), [("mp3", "libmp3lame"), ("ipod", "aac"), ("flac", "flac")]
)
def test_tags_that_are_not_utf8(form, codec):
    file = io.BytesIO()
    with av.open(file, "w", form) as container:
        container.metadata["title"] = "caf#"
        stream = container.add_stream(codec, RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(X[None], "flt", "mono")
        frame.rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    assert length_s(file.getvalue().replace(b"caf#", b"caf\xe9")) == pytest.approx(6, abs=0.1)
