"""Labelled clips as a model's embeddings and logits, which is all that adapting works on."""

import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from earscape.audio.arrays import Floats
from earscape.engine import Engine
from earscape.models.manifest import Manifest
from earscape.models.model import MANIFEST_FILE, MODEL_FILE
from earscape.models.store import as_file, for_weights
from earscape.settings import Settings
from earscape_training.adapt.correction import logits_of
from earscape_training.data.clip import Clip, read_each
from earscape_training.evaluation.scoring import Scorer

_SCRATCH_NAME = "uncorrected"


@dataclass(frozen=True, eq=False)
class Example:
    """One clip, as a model without any correction sees it.

    Attributes:
        label: As the manifest spells it, or `unknown`.
        group: The recording that it is from.
        embeddings: (windows, width).
        logits: (windows, labels + 1), as `logits_of` gives them.
        checksum: Of its embeddings, which tells the same audio when it is given again.
    """

    label: str
    group: str
    embeddings: Floats
    logits: Floats
    checksum: int = 0

    def __len__(self) -> int:
        return len(self.logits)

    def only(self, windows: ArrayLike) -> "Example":
        """Return the example with some of its windows, by index."""
        indices = np.asarray(windows)
        return replace(self, embeddings=self.embeddings[indices], logits=self.logits[indices])


@contextmanager
def scorer_of(weights: bytes, manifest: Manifest) -> Iterator[Scorer]:
    """Score with a model that is in no registry, through the serving path."""
    with tempfile.TemporaryDirectory() as registry:
        folder = Path(registry, _SCRATCH_NAME, "1")
        folder.mkdir(parents=True)
        (folder / MODEL_FILE).write_bytes(weights)
        (folder / MANIFEST_FILE).write_bytes(as_file(for_weights(manifest, weights)))
        yield Scorer(Engine(Settings(models=Path(registry))), _SCRATCH_NAME)


def embed(scorer: Scorer, clips: Iterable[Clip]) -> list[Example]:
    """Return an example for each clip, except for those of digital silence.

    Raises:
        InvalidTableError: Some clips cannot be read.
    """
    if scorer.needs_means:
        clips = list(clips)
        scorer.learn_participants(clips)

    def read(clip: Clip) -> Example | None:
        output = scorer.outputs(clip)
        if output.embedding is None or output.unknown is None or not len(output.scores):
            return None
        logits = logits_of(output.scores, output.unknown)
        checksum = zlib.crc32(output.embedding.tobytes())
        return Example(clip.label, clip.group, output.embedding, logits, checksum)

    return [example for example in read_each(clips, read) if example is not None]
