"""Examples of any labels, from their recordings as they are."""

from collections.abc import Sequence
from functools import partial

from numpy.random import Generator

from earscape.errors import InvalidTableError
from earscape.models.manifest import SceneLabel
from earscape_training.augment.levels import any_level_dbfs, quiet_level_dbfs
from earscape_training.data.clip import ROOM_RESPONSE
from earscape_training.data.corpus import Pool, Recording
from earscape_training.data.scenes import QUIET, described, in_order
from earscape_training.recipes.scene.mixture import SOUND_SAMPLES, Mixture
from earscape_training.recipes.scene.sounds import SoundCaches


class RecordedScenes:
    """Draws excerpts of recordings, each label as often as another.

    Raises:
        InvalidTableError: There are fewer than two labels.
    """

    teaches_unknown = False
    teaches_snr = False

    def __init__(self, recordings: Sequence[Recording], caches: SoundCaches) -> None:
        self._names = [label.name for label in self.labels_of(recordings)]
        if len(self._names) < 2:
            raise InvalidTableError(f"Training needs at least two labels, and found {self._names}.")
        pools = [Pool(r for r in recordings if r.label == name) for name in self._names]
        self._backdrops = [
            caches.backdrops(partial(pool.excerpt, length=SOUND_SAMPLES, max_speed=1.1))
            for pool in pools
        ]

    @staticmethod
    def labels_of(recordings: Sequence[Recording]) -> Sequence[SceneLabel]:
        """Return the labels that it teaches."""
        return [
            described(name) for name in in_order({r.label for r in recordings} - {ROOM_RESPONSE})
        ]

    def make(self, rng: Generator) -> Mixture:
        """Return one example."""
        index = int(rng.integers(len(self._names)))
        draw_level = quiet_level_dbfs if self._names[index] == QUIET else any_level_dbfs
        return Mixture(self._backdrops[index](rng), draw_level(rng), index)
