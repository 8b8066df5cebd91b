"""What ten corrections gain and cost, on the test split. docs/adapting.md has the method."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from earscape import Engine
from earscape.io.console import table_text
from earscape.models.model import Model
from earscape_training.adapt.comparison import answers
from earscape_training.adapt.correction import Correction, outputs_of
from earscape_training.adapt.examples import Example, embed
from earscape_training.adapt.labels import FEWEST_EXAMPLES, with_labels_of
from earscape_training.adapt.memory import read_memory
from earscape_training.adapt.trial import best_trial
from earscape_training.augment import effects
from earscape_training.data.clip import RATE_HZ, ROOM_RESPONSE, SPEECH, UNLABELLED, Clip
from earscape_training.data.listing import clips_of
from earscape_training.data.scenes import with_speech
from earscape_training.enums import Split
from earscape_training.evaluation.scoring import Scorer

CORRECTIONS = 10
TRIALS = 12
PART = 8 * RATE_HZ
ALARM = 5 * RATE_HZ


class Bench:
    """One model, and the fixed set on which to see what it loses."""

    def __init__(self, engine: Engine, reference: str, fixed_set: Sequence[Clip]) -> None:
        self.scorer = Scorer(engine, reference)
        self.model: Model = self.scorer.model
        self.manifest = self.model.manifest
        self.memory = read_memory(self.model)
        self.fixed = embed(self.scorer, fixed_set)
        self.rng = np.random.default_rng(0)

    def hear(self, label: str, group: str, sounds: Sequence[np.ndarray]) -> list[Example]:
        """Embed some sounds."""
        return embed(self.scorer, (Clip("", x, label, group, rate_hz=RATE_HZ) for x in sounds))

    def right(self, examples: Sequence[Example], correction: Correction | None = None) -> float:
        """Return the share that get their own label."""
        given = answers(examples, correction, self.manifest)
        return float(np.mean([a == e.label for a, e in zip(given, examples, strict=True)]))

    def correct(self, examples: Sequence[Example]) -> Correction | None:
        """Return the correction that `earscape adapt` would write, if it would write one."""
        self.manifest = with_labels_of(self.model.manifest, examples)
        trial = best_trial(examples, self.memory, None, self.manifest)
        return None if trial.refusal else trial.correction

    def at_some_level(self, samples: np.ndarray, *, quiet: bool = False) -> np.ndarray:
        """Give a sound a level as the fixed sets do, since the corpus's own mean nothing."""
        level_db = self.rng.uniform(-60, -36) if quiet else self.rng.uniform(-45, -20)
        return effects.normalise(samples) * np.float32(effects.gain(level_db))


def in_parts(bench: Bench, clips: Sequence[Clip], *, wearer: bool) -> Iterator[list[Example]]:
    """Yield each long recording in parts of 8 s: as it is, and with talkers mixed in."""
    talkers = [effects.normalise(clip.read()) for clip in clips if clip.label == SPEECH]
    for clip in clips:
        label = clip.details.get("place") if wearer else clip.label
        if label not in bench.manifest.label_names or len(samples := clip.read()) < 2 * PART:
            continue
        samples = samples[: 8 * PART]
        quiet = label.startswith("quiet")
        voices = np.concatenate([effects.choose(bench.rng, talkers) for _ in range(14)])
        snr_db = bench.rng.uniform(*((18, 30) if quiet else (3, 12) if wearer else (-10, 10)))
        talking = effects.mix(np.resize(voices, len(samples)), samples, snr_db)
        for name, sound in (
            (label, bench.at_some_level(samples, quiet=quiet)),
            (label if wearer else with_speech(label), bench.at_some_level(talking)),
        ):
            if name in bench.manifest.label_names:
                parts = [sound[at : at + PART] for at in range(0, len(sound) - PART + 1, PART)]
                if len(examples := bench.hear(name, clip.group, parts)) > 1:
                    yield examples


def mistakes(bench: Bench, recordings: Sequence[list[Example]]) -> Iterator[dict[str, float]]:
    """Correct the first 8 s of ten recordings, each of another group, that were told wrongly."""
    wrong = [parts for parts in recordings if not bench.right(parts[:1])]
    for trial in range(TRIALS):
        shuffled = (wrong[n] for n in np.random.default_rng(trial).permutation(len(wrong)))
        chosen = dict([*{parts[0].group: parts for parts in shuffled}.items()][:CORRECTIONS])
        correction = bench.correct([parts[0] for parts in chosen.values()])
        others = [e for parts in recordings if parts[0].group not in chosen for e in parts[:3]]
        yield {
            "later, before": np.mean([bench.right(p[1:]) for p in chosen.values()]),
            "later, after": np.mean([bench.right(p[1:], correction) for p in chosen.values()]),
            "lost on other recordings": bench.right(others) - bench.right(others, correction),
            "lost on the fixed set": bench.right(bench.fixed)
            - bench.right(bench.fixed, correction),
            "refused": correction is None,
        }


def sites(bench: Bench, clips: Sequence[Clip]) -> Iterator[list[Example]]:
    """Yield the false alarms of simulated sites, the worst first.

    A site is one forest and three recordings that the model takes for saws, which are heard 240
    times in all, at other distances, pitches and levels.
    """
    saw, other = bench.manifest.label_names
    sounds = [c.read() for c in clips if c.label not in {saw, SPEECH, ROOM_RESPONSE}]
    sounds = [x for x in sounds if len(x) >= ALARM]
    forests = [x for c in clips if c.label == "forest" and len(x := c.read()) >= 4 * ALARM]
    pieces = [
        x[at : at + 2 * ALARM] for x in sounds for at in range(0, len(x) - ALARM + 1, 6 * ALARM)
    ]
    heard = [bench.hear(other, "", [bench.at_some_level(x)]) for x in pieces]
    scores = [outputs_of(e[0].logits)[0][:, 0].mean() if e else 0 for e in heard]
    confusers = [pieces[n] for n in np.argsort(scores)[-18:]]
    rng = bench.rng

    def excerpt(samples: np.ndarray) -> np.ndarray:
        return np.resize(np.roll(samples, -rng.integers(len(samples))), ALARM)

    for _ in range(TRIALS):
        forest = effects.choose(rng, forests)
        examples = []
        for number in rng.choice(len(confusers), 3, replace=False):
            passes = []
            for _ in range(80):
                sound = excerpt(effects.change_speed(confusers[number], rng.uniform(0.93, 1.07)))
                gains = effects.low_pass(effects.frequencies_hz(ALARM), rng.uniform(800, 4000), 2)
                mixed = effects.mix(
                    effects.filtered(sound, gains), excerpt(forest), rng.uniform(0, 20)
                )
                passes.append(bench.at_some_level(mixed))
            examples += bench.hear(other, "", passes)
        alarms = [replace(e, group=str(n)) for n, e in enumerate(examples) if not bench.right([e])]
        if len(alarms) >= 2 * CORRECTIONS:
            yield sorted(alarms, key=lambda e: -outputs_of(e.logits)[0][:, 0].mean())


def false_alarms(bench: Bench, by_site: Sequence[list[Example]]) -> Iterator[dict[str, float]]:
    """Correct each site's ten worst false alarms."""
    saws = [example for example in bench.fixed if example.label == bench.manifest.label_names[0]]
    rest = [example for example in bench.fixed if example.label != bench.manifest.label_names[0]]
    for alarms in by_site:
        correction = bench.correct(alarms[:CORRECTIONS])
        yield {
            "other false alarms gone": bench.right(alarms[CORRECTIONS:], correction),
            "recall lost": bench.right(saws) - bench.right(saws, correction),
            "false alarms gained on the fixed set": bench.right(rest)
            - bench.right(rest, correction),
            "refused": correction is None,
        }


def new_labels(bench: Bench, clips: Sequence[Clip]) -> Iterator[dict[str, float]]:
    """Add each of ESC-50's classes from five clips, and try it on those of other recordings."""
    kinds = defaultdict(list)
    for clip in clips:
        if clip.label == UNLABELLED and clip.details.get("origin") == "ESC-50":
            name = f"new {clip.details['note']}"
            kinds[name] += bench.hear(name, clip.group, [bench.at_some_level(clip.read())])
    for examples in kinds.values():
        examples.sort(key=lambda example: example.group)
        taught = examples[:FEWEST_EXAMPLES]
        others = [e for e in examples if e.group not in {t.group for t in taught}]
        if others:
            correction = bench.correct(taught)
            yield {
                "its other recordings right": bench.right(others, correction),
                "lost on the fixed set": bench.right(bench.fixed)
                - bench.right(bench.fixed, correction),
                "refused": correction is None,
            }


def summary(title: str, trials: Iterator[dict[str, float]]) -> str:
    """Return each figure's mean and range."""
    figures = defaultdict(list)
    for trial in trials:
        for name, value in trial.items():
            figures[name].append(float(value))
    rows = [
        {
            title: name,
            "trials": len(of),
            "mean": float(np.mean(of)),
            "least": min(of),
            "most": max(of),
        }
        for name, of in figures.items()
    ]
    return table_text(rows, decimals=3)


def main(corpus: Path, sets: Path, models: list[str]) -> None:
    """Print the figures of some models. SETS is the folder of the corpus's fixed sets."""
    engine = Engine()
    clips = list(clips_of(corpus, {Split.TEST}, "Listing"))
    for reference in models:
        task = engine.registry.find(reference).manifest.task
        bench = Bench(engine, reference, list(clips_of(sets / task, {None}, "Listing")))
        title = bench.model.reference
        if task == "chainsaw":
            print(summary(title, false_alarms(bench, list(sites(bench, clips)))))
            continue
        recordings = list(in_parts(bench, clips, wearer=task == "egocentric"))
        print(summary(title, mistakes(bench, recordings)))
        if task == "scene":
            print(summary(f"{title}, a new label", new_labels(bench, clips)))


if __name__ == "__main__":
    typer.run(main)
