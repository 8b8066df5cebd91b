"""Match the labels of a user's examples with a model's, and add those that are new."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches

from earscape.errors import InvalidTableError
from earscape.io.names import name_key
from earscape.models.manifest import ClassifierManifest, Label, Manifest, SceneManifest
from earscape_training.adapt.examples import Example
from earscape_training.data.clip import ROOM_RESPONSE, UNKNOWN, UNLABELLED, Clip
from earscape_training.data.scenes import described

FEWEST_EXAMPLES = 5
"""Of a new label. One long recording counts once for each 8 s."""

_EXAMPLE_S = 8


def labelled_for(manifest: Manifest, clips: Iterable[Clip]) -> Iterator[Clip]:
    """Yield clips with labels as the model spells them, or new, or `unknown`.

    For a detector, every label but its first stands for its second.

    Raises:
        InvalidTableError: A label looks like a detector's first one misspelt, and so would teach
            the opposite of what was meant.
    """
    names = manifest.label_names
    known = {UNLABELLED: UNKNOWN} | {_key(name): name for name in names}
    for clip in clips:
        if clip.label == ROOM_RESPONSE:
            continue
        label = known.get(_key(clip.label))
        if isinstance(manifest, ClassifierManifest):
            if label in {None, UNKNOWN} and not isinstance(manifest, SceneManifest):
                label = known.get(_key(clip.details.get("place", "")), label)
            yield replace(clip, label=label or clip.label)
            continue
        if label is None and get_close_matches(_key(clip.label), [_key(names[0])], cutoff=0.87):
            raise InvalidTableError(f"{clip}: is {clip.label!r} meant to be {names[0]!r}?")
        yield replace(clip, label=names[0] if label == names[0] else names[1])


def with_labels_of(
    manifest: Manifest, examples: Sequence[Example], fewest: int = FEWEST_EXAMPLES
) -> Manifest:
    """Return the manifest with the examples' new labels after its own.

    Raises:
        InvalidTableError: A new label has under `fewest` examples, as a misspelt one would.
    """
    new = sorted({example.label for example in examples} - {*manifest.label_names, UNKNOWN})
    for name in new:
        lengths_s = [len(e) * manifest.hop_s for e in examples if e.label == name]
        count = sum(max(1, int(length_s / _EXAMPLE_S)) for length_s in lengths_s)
        if count < fewest:
            close = get_close_matches(name, manifest.label_names, 1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            raise InvalidTableError(
                f"{name!r} is a new label, which needs {fewest} examples, and it has {count}.{hint}"
            )
    added = (described(n) if isinstance(manifest, SceneManifest) else Label(name=n) for n in new)
    return manifest.model_copy(update={"labels": (*manifest.labels, *added)})


def _key(label: str) -> str:
    return "".join(char for char in name_key(label) if char not in " _-")
