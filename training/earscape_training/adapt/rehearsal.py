"""Varied excerpts of a classifier's training audio, from which its memory is made."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice

import numpy as np
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape_training.augment import effects
from earscape_training.data.clip import RATE_HZ, ROOM_RESPONSE, SPEECH, UNKNOWN, UNLABELLED, Clip
from earscape_training.data.corpus import Pool, Recording
from earscape_training.data.levels import rms
from earscape_training.data.scenes import QUIET, with_speech

_MOST_CLIPS = 2400
_CLIPS_PER_RECORDING = 8
_CLIP_SAMPLES = 5 * RATE_HZ
_MAX_SPEED = 1.15
_QUIET_LABELS = {QUIET, "quiet_room"}


def rehearsal_clips(
    recordings: Sequence[Recording], labels: Sequence[str], task: str
) -> Iterator[Clip]:
    """Yield clips of 5 s, as many of each label, with groups weighted as in training.

    They are varied as sounds are in use, since a correction is held back only where the memory has
    something. So scenes and places also get a talker.

    Args:
        recordings: What the model was trained on.
        labels: The model's.
        task: Its manifest's task.
    """
    rng = np.random.default_rng(0)
    count = min(_MOST_CLIPS, _CLIPS_PER_RECORDING * len(recordings))
    usable = [r for r in recordings if r.label != ROOM_RESPONSE]
    return islice(_with_talkers(usable, labels, rng, wearer=task == "egocentric"), count)


def _with_talkers(
    recordings: Sequence[Recording], labels: Sequence[str], rng: Generator, *, wearer: bool
) -> Iterator[Clip]:
    talkers = Pool(r for r in recordings if r.label == SPEECH and SPEECH not in labels)
    pools = {
        name: Pool(r for r in recordings if name.lower() in {r.label, r.place}) for name in labels
    }
    # Each recipe is a source's label, the mixture's label, and whether a talker is added.
    recipes = [(name, name, False) for name in labels if pools[name]]
    if talkers:
        mixed = [(name, name if wearer else with_speech(name), True) for name, _, _ in recipes]
        mixed = [recipe for recipe in mixed if recipe[1] in labels]
        replaced = set() if wearer else {label for _, label, _ in mixed}
        recipes = [recipe for recipe in recipes if recipe[1] not in replaced] + mixed
    pools[UNKNOWN] = Pool(r for r in recordings if r.label == UNLABELLED and not r.place)
    if pools[UNKNOWN] and UNLABELLED not in labels:
        recipes += [(UNKNOWN, UNKNOWN, False)] * 2
    for name, label, talks in cycle(recipes):
        source, samples = _excerpt(pools[name], rng)
        quiet = name in _QUIET_LABELS
        if talks:
            snr_db = rng.uniform(15, 35) if quiet else rng.uniform(-10, 12)
            samples = effects.mix(talkers.excerpt(rng, len(samples)), samples, snr_db)
        yield _clip(source, label, samples, rng, quiet=quiet and not talks)


def _excerpt(pool: Pool, rng: Generator) -> tuple[Recording, Floats]:
    source = pool.pick(rng)
    samples = Pool([source]).excerpt(rng, _CLIP_SAMPLES, _MAX_SPEED, tries=2)
    return source, effects.coloured(rng, samples, 4) if rng.random() < 0.5 else samples


def _clip(source: Recording, label: str, samples: Floats, rng: Generator, *, quiet: bool) -> Clip:
    """Give a clip its recording's own level, or any that is likely for its label."""
    level = effects.gain(rng.uniform(-60, -36) if quiet else rng.uniform(-45, -16))
    if not quiet and rng.random() < 0.3:
        level = rms(source.samples[:_CLIP_SAMPLES])
    scaled = samples * np.float32(min(level, 1 / (np.abs(samples).max() + 1e-9)))
    return Clip(source.file, scaled, label, source.group, rate_hz=RATE_HZ)
