"""How often the imported YAMNet has LiteRT's top class, over the corpus's test split."""

import tempfile
from pathlib import Path

import typer

from benchmarks.peer import Peer
from earscape import Engine, Settings
from earscape_training.data.clip import RATE_HZ, read_audio
from earscape_training.data.listing import clips_of
from earscape_training.enums import Split
from earscape_training.yamnet.importing import import_model


def main(yamnet: Path, corpus: Path) -> None:
    """Compare the whole windows in which LiteRT's top score is over 0.5."""
    peer, same, count = Peer(str(yamnet)), 0, 0
    with tempfile.TemporaryDirectory() as models:
        import_model(yamnet, Path(models), None, None, None)
        engine = Engine(Settings(models=models))
        model = engine.registry.find("yamnet")
    for clip in clips_of(corpus, {Split.TEST}, "Comparing"):
        samples = read_audio(clip.audio)
        if len(samples) < RATE_HZ:
            continue
        frames = model.manifest.features.extractor()(samples)
        ours = model.run(frames[: len(frames) // 48 * 48]).scores
        theirs = peer.scores(samples)[: len(ours)]
        sure = theirs.max(axis=1) > 0.5
        same += (ours.argmax(axis=1) == theirs.argmax(axis=1))[sure].sum()
        count += sure.sum()
    print(f"The same top class in {same / count:.3f} of {count} windows.")


if __name__ == "__main__":
    typer.run(main)
