"""`memory.npz`: what a model knows, as embeddings of labelled examples. It holds no audio."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from earscape.errors import InvalidOptionError
from earscape.models.manifest import ClassifierManifest, Manifest
from earscape.models.model import Model
from earscape_training.adapt.correction import outputs_of
from earscape_training.adapt.examples import Example, embed, scorer_of
from earscape_training.data.clip import UNKNOWN, Clip
from earscape_training.data.model_files import MEMORY_FILE, read_arrays

_WINDOWS_PER_EXAMPLE = 2
_MOST_WINDOWS = 4800
_ARRAYS = ("codes", "low", "step", "logits", "lengths", "labels", "groups", "checksums", "trained")


@dataclass(frozen=True)
class Memory:
    """The examples that adapting a model must not get wrong.

    Attributes:
        trained: From the audio that the network was trained on.
        taught: From users' corrections since, oldest first.
    """

    trained: Sequence[Example]
    taught: Sequence[Example] = ()

    @property
    def trained_labels(self) -> int:
        """How many labels the network itself scores."""
        return int(self.trained[0].logits.shape[1]) - 1

    def as_file(self) -> bytes:
        """Return the file's content. An embedding takes a byte a value, and groups lose names."""
        examples = [*self.trained, *self.taught]
        embeddings = np.concatenate([example.embeddings for example in examples])
        low = embeddings.min(axis=0)
        step = (np.ptp(embeddings, axis=0) / 255).clip(min=1e-12)
        file = io.BytesIO()
        np.savez_compressed(
            file,
            codes=((embeddings - low) / step).round().astype(np.uint8),
            low=low,
            step=step,
            logits=np.concatenate([example.logits for example in examples]).astype(np.float16),
            lengths=[len(example) for example in examples],
            labels=[example.label for example in examples],
            groups=np.unique([example.group for example in examples], return_inverse=True)[1],
            checksums=[example.checksum for example in examples],
            trained=len(self.trained),
        )
        return file.getvalue()


def read_memory(model: Model) -> Memory:
    """Read a model's memory.

    Raises:
        InvalidOptionError: It has none.
        ModelDamagedError: The file cannot be read.
    """
    if not has_memory(model):
        raise InvalidOptionError(
            f"{model.reference} cannot be adapted: it has no {MEMORY_FILE}, so nothing would keep "
            "it from forgetting. Imported models and those of release 0.4 or earlier have none. "
            "Adapt a bundled model, or train this one again with `earscape train`."
        )
    arrays = read_arrays(model.folder / MEMORY_FILE, _ARRAYS)
    bounds = np.cumsum(arrays["lengths"])[:-1]
    examples = list(
        map(
            Example,
            arrays["labels"].tolist(),
            arrays["groups"].astype(str).tolist(),
            np.split(arrays["codes"] * arrays["step"] + arrays["low"], bounds),
            np.split(arrays["logits"].astype(np.float32), bounds),
            arrays["checksums"].tolist(),
        )
    )
    trained = int(arrays["trained"])
    return Memory(examples[:trained], examples[trained:])


def has_memory(model: Model) -> bool:
    """Tell whether a model can be adapted."""
    return (model.folder / MEMORY_FILE).is_file()


def memory_file(weights: bytes, manifest: Manifest, clips: Iterable[Clip]) -> bytes:
    """Make the memory of a newly trained model.

    Args:
        weights: Its ONNX file, which has the output `embedding`.
        manifest: Its manifest.
        clips: Of its training audio, such as `rehearsal_clips` yields. Those with other labels
            are left out, as are those labelled `unknown` that the model does not take for that.

    Raises:
        InvalidOptionError: The model gives no embedding of any clip.
        InvalidTableError: Some clips cannot be read.
    """
    names = {name.lower(): name for name in (UNKNOWN, *manifest.label_names)}
    labelled = (replace(c, label=names[c.label.lower()]) for c in clips if c.label.lower() in names)
    with scorer_of(weights, manifest) as scorer:
        examples = [example for example in embed(scorer, labelled) if _is_kept(example, manifest)]
    if not examples:
        raise InvalidOptionError("The model gives no embeddings of its own training data.")
    rng = np.random.default_rng(0)
    each = max(_WINDOWS_PER_EXAMPLE, _MOST_WINDOWS // len(examples))
    chosen = rng.permutation(len(examples))[:_MOST_WINDOWS]
    return Memory(
        [examples[n].only(np.sort(rng.permutation(len(examples[n]))[:each])) for n in chosen]
    ).as_file()


def _is_kept(example: Example, manifest: Manifest) -> bool:
    if example.label in manifest.label_names:
        return True
    _, unknown = outputs_of(example.logits)
    return isinstance(manifest, ClassifierManifest) and unknown.mean() >= manifest.unknown_threshold
