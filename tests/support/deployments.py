"""Recordings as a recorder leaves them: cut into files that are named after their times."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise

from tests.support.data import write_files
from tests.support.sounds import RATE, saved

START = datetime(2026, 3, 14, 5, 50, tzinfo=UTC)


def name_at(seconds, suffix=".wav"):
    return f"{START + timedelta(seconds=int(seconds)):%Y%m%d_%H%M%S}{suffix}"


def cut_into(folder, sound, cuts_s, rate=RATE):
    """Write a sound's pieces. As on a recorder, their names are only to the second."""
    edges = [0, *sorted(cuts_s), len(sound) / rate]
    files = {
        name_at(start_s): saved_at(sound[round(start_s * rate) : round(end_s * rate)], rate)
        for start_s, end_s in pairwise(edges)
    }
    return write_files(folder, files)


def saved_at(samples, rate):
    wav = saved(samples)
    block = int.from_bytes(wav[32:34], "little")
    return wav[:24] + rate.to_bytes(4, "little") + (rate * block).to_bytes(4, "little") + wav[32:]


def seconds_in(text):
    """Return how long after `START` a clock time is."""
    return (datetime.fromisoformat(text) - START).total_seconds()
