"""Recordings that try the choice of program, mixed from the corpus, and their cached scores."""

import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from earscape import Engine, TimelineOptions
from earscape.models.manifest import SceneManifest
from earscape.models.model import Model
from earscape.models.scored import Scored
from earscape.tasks.timeline import TIMELINE
from earscape_training.augment.effects import choose, gain, mix, normalise, reverberate
from earscape_training.data.clip import RATE_HZ, ROOM_RESPONSE, SPEECH, Clip

SCENE_S = 30
_TURN_S = 8
_QUIET = "quiet_indoors"
_HALL = "reverberant_environment"
# Where speech asks for another program than its surroundings alone.
_ONSETS = ("speech_in_traffic", "speech_in_vehicle", "speech_in_music", "speech_in_quiet_indoors")


@dataclass(frozen=True)
class Trial:
    """One recording's windows, with the true label from each of some times on."""

    kind: str
    truth: list[tuple[float, str]]
    runs: list[Scored]


class Mixer:
    """Draws scenes from some clips, giving each group the same weight."""

    def __init__(self, clips: Iterable[Clip], manifest: SceneManifest) -> None:
        self._places = {label.name: label.environment or label.name for label in manifest.labels}
        self.rng = np.random.default_rng(0)
        self._groups: dict[str, dict[str, list[Clip]]] = defaultdict(lambda: defaultdict(list))
        for clip in clips:
            hall = clip.details.get("place") == "large_room"
            if clip.label != ROOM_RESPONSE or hall:
                self._groups[clip.label][clip.group].append(clip)
        self._read = cache(self._read_group)

    def scene(self, label: str, seconds: float, talks: np.ndarray | float = 1) -> np.ndarray:
        """Return a scene. `talks` is 1 for each sample in which its talker may be heard."""
        place = self._places[label]
        back = self._excerpt(place, seconds)
        level_db = self.rng.uniform(-60, -40) if place == _QUIET else self.rng.uniform(-45, -25)
        if place != label:
            voice = self._excerpt(SPEECH, seconds)
            if place == _HALL and self._groups[ROOM_RESPONSE]:
                response = self._read(ROOM_RESPONSE, self._group(ROOM_RESPONSE))
                voice = normalise(reverberate(voice, response[: 2 * RATE_HZ]))
            snr_db = self.rng.uniform(18, 30) if place == _QUIET else self.rng.uniform(0, 10)
            back = back + voice * gain(snr_db) * talks
        elif label == "interfering_speakers" and self.rng.random() < 0.5:
            back = mix(self._excerpt(SPEECH, seconds), self._excerpt(SPEECH, seconds), 0)
        return (back * gain(level_db)).astype(np.float32)

    def _group(self, label: str) -> str:
        return choose(self.rng, sorted(self._groups[label]))

    def _read_group(self, label: str, group: str) -> np.ndarray:
        clips = self._groups[label][group][: 6 if label == SPEECH else 1]
        return np.concatenate([clip.read() for clip in clips])[: 90 * RATE_HZ]

    def _excerpt(self, label: str, seconds: float) -> np.ndarray:
        """Return one group's audio from a random moment on, repeated if need be, at unit RMS."""
        samples = self._read(label, self._group(label))
        rolled = np.roll(samples, self.rng.integers(len(samples)))
        return normalise(np.resize(rolled, round(seconds * RATE_HZ)))


def trials(engine: Engine, model: Model, clips: Iterable[Clip], file: Path) -> list[Trial]:
    """Return the scored trials, from a file of an earlier run if there is one."""
    if file.is_file():
        return pickle.loads(file.read_bytes())  # noqa: S301 (our own cache)
    options = TimelineOptions(model=model.reference, sample_rate=RATE_HZ)
    manifest = model.manifest_as(SceneManifest)
    scored = []
    for kind, truth, samples in _recordings(Mixer(clips, manifest), manifest.label_names):
        runs: list[Scored] = []
        engine.run(TIMELINE, samples, options, on_windows=runs.append)
        scored.append(Trial(kind, truth, [replace(run, embeddings=None) for run in runs]))
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(pickle.dumps(scored))
    return scored


def _recordings(
    mixer: Mixer, labels: list[str]
) -> Iterator[tuple[str, list[tuple[float, str]], np.ndarray]]:
    rng = mixer.rng
    talks = np.arange(192 * RATE_HZ) // (_TURN_S * RATE_HZ) % 2
    for _ in range(40):
        yield "chat", [], mixer.scene("speech_in_vehicle", 192, talks)
    for label in _ONSETS * 40:
        onset_s = rng.uniform(15, 16)
        talks = np.arange(28 * RATE_HZ) >= onset_s * RATE_HZ
        yield "onset", [(onset_s, label)], mixer.scene(label, 28, talks)
    for _ in range(12):
        order = np.cumsum(rng.integers(1, len(labels), 28)) % len(labels)
        truth = [(SCENE_S * number, labels[index]) for number, index in enumerate(order)]
        yield "scenes", truth, np.concatenate([mixer.scene(label, SCENE_S) for _, label in truth])
