"""Sounds, and the ways in which programs save them."""

import io
import subprocess

import av
import numpy as np
import soundfile
import soxr

from earscape_training.augment import engines, synthesis
from earscape_training.augment.effects import normalise
from tests.support.needs import ROOT, program

RATE = 16000
SAMPLES = {"wind": "wind_turbulence", "car": "in_vehicle", "music": "music"}


def sample(name, seconds=6.0):
    samples, _ = soundfile.read(ROOT / "samples" / f"{name}.wav", dtype="float32")
    return np.resize(samples, round(seconds * RATE))


def noise(seconds, seed=0, level=0.05):
    return level * np.random.default_rng(seed).standard_normal(round(seconds * RATE), np.float32)


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def spoken(text):
    command = [program("espeak-ng"), "--stdout", text]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    samples, rate = soundfile.read(io.BytesIO(output), dtype="float32")
    return soxr.resample(samples, rate, RATE) / 2


def saved(samples, rate=RATE, form="WAV", subtype="PCM_16"):
    """Return 16 kHz samples as a file at any rate."""
    file = io.BytesIO()
    samples = samples if rate == RATE else soxr.resample(samples, RATE, rate)
    soundfile.write(file, samples, rate, subtype, format=form)
    return file.getvalue()


def encoded(samples, form, codec, rate=48000, *, seekable=True, cover=False, vbr=False, **options):
    """Return samples as FFmpeg saves them. Without seeking it cannot go back to write a length."""
    file = io.BytesIO()
    with av.open(file if seekable else _Pipe(file), "w", form, options=options) as container:
        quality = {"flags": "+qscale", "global_quality": "472"} if vbr else {}
        stream = container.add_stream(codec, rate, quality, layout="mono")
        if cover:
            _add_cover(container)
        frame = av.AudioFrame.from_ndarray(soxr.resample(samples, RATE, rate)[None], "flt", "mono")
        frame.rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def _add_cover(container):
    stream = container.add_stream("png", width=16, height=16, pix_fmt="rgb24")
    stream.disposition = av.stream.Disposition.attached_pic
    picture = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8), "rgb24")
    container.mux([*stream.encode(picture), *stream.encode(None)])


class _Pipe:
    def __init__(self, file):
        self.write = file.write


def with_data_size(wav, size):
    at = wav.index(b"data") + 4
    return wav[:at] + size.to_bytes(4, "little") + wav[at + 4 :]


def with_comment(wav, *, before):
    """Add a recorder's comment of odd length, in an encoding that is not UTF-8."""
    text = b"Recorded at 05:30 by recorder 24F3, 21.5\xb0C\0"
    comment = b"ICMT" + len(text).to_bytes(4, "little") + text + b"\0" * (len(text) % 2)
    chunk = b"LIST" + (len(comment) + 4).to_bytes(4, "little") + b"INFO" + comment
    at = wav.index(b"data") if before else len(wav)
    body = wav[8:at] + chunk + wav[at:]
    return b"RIFF" + len(body).to_bytes(4, "little") + body


def forest(seconds, seed=0):
    return 0.01 * synthesis.noise(np.random.default_rng(seed), round(seconds * RATE), 400, 0.7)


def saw(seconds, seed=1):
    sound = engines.two_stroke(np.random.default_rng(seed), round(seconds * RATE))
    return 0.04 * normalise(sound)


def amr(x):
    command = [program("sox"), "-t", "wav", "-", "-r", "8000", "-C", "7", "-t", "amr-nb", "-"]
    return subprocess.run(command, input=saved(x), capture_output=True, check=True).stdout
