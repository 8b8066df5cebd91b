"""How often the corpus's test recordings are flagged as none of a model's labels."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import typer

from earscape import EgocentricOptions, Engine, Options
from earscape_training.augment.ambience import FOREIGN_NOTES
from earscape_training.data.clip import RATE_HZ, UNLABELLED, read_audio
from earscape_training.data.listing import clips_of
from earscape_training.data.scenes import SCENES
from earscape_training.enums import Split
from earscape_training.recipes.egocentric.places import PLACES


def main(corpus: Path, model: str | None = None) -> None:
    """Print the share of each kind of recording, from the first 10 s of each.

    Args:
        corpus: The corpus's folder.
        model: The scene model. The egocentric one is always the default.
    """
    engine = Engine()
    flags = defaultdict(list)
    for clip in clips_of(corpus, {Split.TEST}, "Listening"):
        samples = read_audio(clip.audio)[: 10 * RATE_HZ]
        place = clip.details.get("place")
        kind = clip.label
        if kind == UNLABELLED:
            taught = clip.details.get("note") in FOREIGN_NOTES
            kind = "animals, alarms and so on" if taught else "other everyday sounds"
        scene = engine.scene(samples, Options(model=model, sample_rate=RATE_HZ))
        is_scene = any(label.name == kind for label in SCENES)
        flags["scene", "its own labels" if is_scene else kind].append(scene.unknown)
        segment = engine.egocentric(samples, EgocentricOptions(sample_rate=RATE_HZ)).segments[0]
        flags["egocentric", "its own labels" if place in PLACES else kind].append(segment.unknown)
    for (task, kind), theirs in sorted(flags.items()):
        print(f"{task}, {kind}: {np.mean(theirs):.2f} of {len(theirs)}")


if __name__ == "__main__":
    typer.run(main)
