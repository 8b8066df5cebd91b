"""A store's verdicts as examples."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from earscape.io.console import say, tracked
from earscape.io.names import name_key
from earscape.models.manifest import ClassifierManifest, Manifest
from earscape.monitor.store import read_verdicts
from earscape_training.adapt.labels import FEWEST_EXAMPLES
from earscape_training.data.clip import UNKNOWN, Clip


def verdict_clips(store: Path, manifest: Manifest) -> Iterator[Clip]:
    """Yield the reviewed events of a model's task. A group is one source's hour.

    A new label waits until it has enough verdicts, so that one of them cannot block the rest.
    """
    verdicts = [verdict for verdict in read_verdicts(store) if verdict.task == manifest.task]
    counts = Counter(name_key(verdict.label) for verdict in verdicts)
    known = {UNKNOWN, *map(name_key, manifest.label_names)}
    waiting = set()
    if isinstance(manifest, ClassifierManifest):
        waiting = {name for name in counts if name not in known and counts[name] < FEWEST_EXAMPLES}
    if waiting:
        names = ", ".join(sorted(waiting))
        say(f"Left out new labels with under {FEWEST_EXAMPLES} verdicts: {names}.")
    for verdict in tracked("Reading", verdicts):
        if name_key(verdict.label) not in waiting:
            yield Clip(
                name=str(verdict.clip),
                audio=verdict.clip,
                label=name_key(verdict.label),
                group=f"{verdict.source} {verdict.time:%Y-%m-%d %H}",
                span_s=(verdict.start_s, verdict.end_s),
            )
