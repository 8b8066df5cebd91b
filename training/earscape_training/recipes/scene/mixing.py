"""Examples of the 14 scenes, mixed from environments, talkers and rooms."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape.models.manifest import SceneLabel
from earscape_training.augment import electrical
from earscape_training.augment.ambience import FOREIGN_NOTES
from earscape_training.augment.effects import gain, mix
from earscape_training.augment.levels import LOUDEST_QUIET_DBFS, any_level_dbfs, quiet_level_dbfs
from earscape_training.data.clip import SPEECH, UNLABELLED
from earscape_training.data.corpus import Pool, Recording
from earscape_training.data.scenes import ENVIRONMENTS, QUIET, SCENES
from earscape_training.loop.teacher import Teacher
from earscape_training.recipes.scene.ingredients import (
    CROWD,
    HALL,
    MUSIC,
    RIVALS,
    VEHICLE,
    Ingredients,
)
from earscape_training.recipes.scene.mixture import (
    DISTILLED_PARTS,
    SOUND_SAMPLES,
    Mixture,
    Sound,
    Speech,
)
from earscape_training.recipes.scene.probe import LinearProbe, soft_labels, soft_labels_with_talker
from earscape_training.recipes.scene.sounds import SoundCaches

_PROBE_EXAMPLES = 4000
_BLENDS_KEPT = 750
_OUTDOORS = "in_traffic"
# Above this ratio too little of the backdrop is heard for the teacher's view of it to apply.
_MASKING_DB = 12
# The highest A-weighted ratios at which music and a car's rumble are still no quiet room.
_HIGHEST_RATIO_DB = {MUSIC: 25, VEHICLE: 20}
# A close, dry talker would not be heard like this in these, whatever the backdrop resembles.
_TALKER_FITS = np.array([0.3 if e in {CROWD, RIVALS, QUIET, HALL} else 1 for e in ENVIRONMENTS])
# Loud hum and hiss are `unknown`. Their label is the scene of steady noise, and never a quiet room.
_STEADY_NOISE = [scene.name for scene in SCENES].index(VEHICLE)


class MixedScenes:
    """Makes an endless supply of the 14 scenes from a few recordings of each environment.

    The distillation target of speech in a scene is that of the scene alone, which teaches the
    student to hear through speech as well as through a poor microphone.
    """

    teaches_unknown = True
    teaches_snr = True

    def __init__(self, recordings: Sequence[Recording], caches: SoundCaches) -> None:
        self._caches = caches
        self._ingredients = ingredients = Ingredients(recordings)
        self._backdrops = {
            name: caches.backdrops(partial(ingredients.scene, name=name))
            for name in ingredients.recorded
        }
        self._voices = {
            environment: caches.voices(partial(ingredients.voice, environment=environment))
            for environment in (QUIET, HALL, VEHICLE, _OUTDOORS)
        }
        self._blends = caches.backdrops(ingredients.blend, _BLENDS_KEPT)
        self._electrical = caches.backdrops(_electrical_noise)
        foreign = Pool(r for r in recordings if r.label == UNLABELLED and r.note in FOREIGN_NOTES)
        draw_foreign = partial(ingredients.ambience.assorted, pool=foreign)
        self._foreign = caches.backdrops(draw_foreign) if foreign else None
        if caches.teacher:
            examples = min(_PROBE_EXAMPLES, 8 * len(recordings))
            caches.probe = self._fit_probe(caches.teacher, examples)

    @staticmethod
    def suits(recordings: Sequence[Recording]) -> bool:
        """Tell whether there are clean talkers and all the environments."""
        return {SPEECH, *ENVIRONMENTS} <= {r.label for r in recordings}

    @staticmethod
    def labels_of(_: Sequence[Recording]) -> Sequence[SceneLabel]:
        """Return the labels that it teaches, which are always the 14 scenes."""
        return SCENES

    def make(self, rng: Generator) -> Mixture:
        """Return a scene, a blend that only the probe can label, or a sound that is no scene."""
        roll = rng.random()
        if roll < 0.015:
            level_dbfs = rng.uniform(LOUDEST_QUIET_DBFS - 2, -8)
            backdrop = self._electrical(rng)
            return Mixture(backdrop, level_dbfs, _STEADY_NOISE, speechless=True, unknown=True)
        if self._foreign and roll < 0.065:
            return Mixture(self._foreign(rng), any_level_dbfs(rng), speechless=True, unknown=True)
        if self._caches.probe and roll < 0.3:
            return self._blend(rng)
        return self._scene(rng, int(rng.integers(len(SCENES))))

    def _fit_probe(self, teacher: Teacher, examples: int) -> LinearProbe:
        rng = np.random.default_rng(0)
        labels = np.arange(examples) % len(ENVIRONMENTS)
        sounds = (self._ingredients.scene(rng, ENVIRONMENTS[label]) for label in labels)
        activations = [teacher.encoder.in_sound(s, DISTILLED_PARTS).mean(axis=0) for s in sounds]
        return LinearProbe.fit(np.stack(activations), labels)

    def _blend(self, rng: Generator) -> Mixture:
        backdrop = self._blends(rng)
        level_dbfs = any_level_dbfs(rng)
        if backdrop.environments is None or rng.random() < 0.65:
            return _alone(backdrop, level_dbfs)
        speech = Speech(self._voices[_OUTDOORS](rng), rng.uniform(-10, 10))
        labels = soft_labels_with_talker(backdrop.environments * _TALKER_FITS)
        return Mixture(backdrop, level_dbfs, soft_labels=labels, speech=speech)

    def _scene(self, rng: Generator, index: int) -> Mixture:
        scene = SCENES[index]
        environment = scene.environment or scene.name
        level_dbfs = quiet_level_dbfs(rng) if scene.name == QUIET else any_level_dbfs(rng)
        if scene.name == RIVALS and rng.random() < 0.5:
            speech = Speech(self._two_voices(rng), _speech_in_quiet_db(rng))
            return Mixture(_untaught(self._backdrops[QUIET](rng)), level_dbfs, index, speech=speech)
        if scene.name == environment:
            mixture = _alone(self._backdrops[environment](rng), level_dbfs)
            return replace(mixture, label=index, speechless=not scene.speech)
        # A few recorded groups would be learned by heart, so their share grows with their number.
        if rng.random() < min(0.5, self._ingredients.recorded[scene.name].groups / 40):
            return Mixture(self._backdrops[scene.name](rng), level_dbfs, index)
        return self._speech_in(rng, environment, index, level_dbfs)

    def _speech_in(
        self, rng: Generator, environment: str, index: int, level_dbfs: float
    ) -> Mixture:
        voice = self._voices.get(environment, self._voices[_OUTDOORS])(rng)
        # Some halls are quiet, or it would know a hall by its bustle, and not by its echo.
        is_quiet = environment == QUIET or (environment == HALL and rng.random() < 0.3)
        backdrop = self._backdrops[QUIET if is_quiet else environment](rng)
        if is_quiet:
            speech = Speech(voice, _speech_in_quiet_db(rng))
        elif environment == HALL:
            speech = Speech(voice, rng.uniform(0, 22))
        elif rng.random() < 0.4:
            speech = Speech(voice, rng.uniform(-3, _HIGHEST_RATIO_DB.get(environment, 16)), True)
        else:
            speech = Speech(voice, rng.uniform(-12, 15))
        if speech.ratio_db > _MASKING_DB:
            return Mixture(_untaught(backdrop), level_dbfs, index, speech=speech)
        labels = None
        if backdrop.environments is not None and environment != HALL:
            labels = soft_labels_with_talker(backdrop.environments)
        return Mixture(backdrop, level_dbfs, index, labels, speech)

    def _two_voices(self, rng: Generator) -> Sound:
        """Mix two voices of a kind that is also heard alone, so that the room is no clue."""
        voices = self._voices[HALL if rng.random() < 0.3 else QUIET]
        first = voices(rng)
        second = voices(rng)
        ratio_db = rng.uniform(0, 6)
        shifted = np.roll(second.samples, rng.integers(SOUND_SAMPLES))
        ratio = gain(ratio_db) ** 2
        powers = (first.band_powers * ratio + second.band_powers) / (ratio + 1)
        return Sound(mix(first.samples, shifted, ratio_db), powers.astype(np.float32))


def _electrical_noise(rng: Generator) -> Floats:
    simulate = electrical.hiss if rng.random() < 0.35 else electrical.interference
    return simulate(rng, SOUND_SAMPLES)


def _speech_in_quiet_db(rng: Generator) -> float:
    return rng.triangular(6, 20, 46) if rng.random() < 0.8 else rng.uniform(40, 80)


def _alone(backdrop: Sound, level_dbfs: float) -> Mixture:
    if backdrop.environments is None:
        return Mixture(backdrop, level_dbfs)
    return Mixture(backdrop, level_dbfs, soft_labels=soft_labels(backdrop.environments, level_dbfs))


def _untaught(sound: Sound) -> Sound:
    """Return a sound without the teacher's targets."""
    return Sound(sound.samples, sound.band_powers)
