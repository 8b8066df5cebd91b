"""A corpus's held-out forest, joined end to end: with no saw, and with 10 s of one in an hour."""

from pathlib import Path

import numpy as np
import typer

from earscape import ChainsawOptions, Engine, Settings
from earscape.io.tables import read_table
from earscape_training.augment.effects import RATE_HZ, gain, normalise
from earscape_training.data.clip import read_audio
from earscape_training.data.levels import rms


def main(
    corpus: Path, split: str = "test", model: str | None = None, models: Path | None = None
) -> None:
    """Print the false events, and how many of the split's saws are found 5 dB above the forest."""
    with (corpus / "clips.csv").open("rb") as file:
        rows = [r for _, r in read_table(file, ["file", "label", "split"]).records()]
    forests, saws = (
        [read_audio(corpus / r["file"]) for r in rows if (r["label"], r["split"]) == (label, split)]
        for label in ("forest", "chainsaw")
    )
    engine = Engine(Settings(models=models))
    options = ChainsawOptions(model=model, sample_rate=RATE_HZ)
    forest = np.concatenate(forests)
    quiet = engine.chainsaw(forest, options)
    print(
        f"{quiet.duration_s / 60:.1f} minutes of forest: {len(quiet.events)} events, "
        f"highest sustained score {quiet.probability:.2f} against {quiet.threshold}"
    )
    found, rng, length = 0, np.random.default_rng(0), 10 * RATE_HZ
    for saw in saws:
        hour, start_s = np.resize(forest, 3600 * RATE_HZ), int(rng.integers(3590))
        bed = hour[start_s * RATE_HZ :][:length]
        bed += normalise(np.resize(saw, length)) * rms(bed) * gain(5)
        events = engine.chainsaw(hour, options).events
        found += any(e.start_s < start_s + 10 and e.end_s > start_s for e in events)
    print(f"10 s of saw in an hour: {found} of {len(saws)} found")


if __name__ == "__main__":
    typer.run(main)
