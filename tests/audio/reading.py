"""Helpers for the tests of decoding."""

import numpy as np

from earscape.audio.limits import Limits
from earscape.audio.options import AudioOptions
from earscape.audio.source import probe, read_blocks


def blocks_of(audio, **options):
    return read_blocks(audio, AudioOptions(**options), Limits())


def decoded(audio, **options):
    return np.concatenate([block.samples for block in blocks_of(audio, **options)])


def length_s(audio):
    return sum(len(block.samples) / block.rate_hz for block in blocks_of(audio))


def probed_s(path):
    return probe(path, AudioOptions()).duration_s


def chunk(name, body):
    return name + len(body).to_bytes(4, "little") + body + b"\0" * (len(body) % 2)


def with_chunks(wav, before=b"", after=b""):
    at = wav.index(b"data")
    body = wav[8:at] + before + wav[at:] + after
    return b"RIFF" + len(body).to_bytes(4, "little") + body
