"""How quickly and how steadily the hearing program follows, and how often it is right."""

from collections.abc import Callable, Iterator
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import typer

from benchmarks.accuracy import ClipSet
from benchmarks.program_trials import SCENE_S, Trial, trials
from earscape import Engine, Options, Settings, TimelineOptions
from earscape.models.manifest import SceneLabel, SceneManifest
from earscape.tasks.timeline.selector import RULE, ProgramRule
from earscape.tasks.timeline.tracker import SceneTracker
from earscape_training.data.licences import is_open
from earscape_training.data.listing import clips_of
from earscape_training.enums import Split

app = typer.Typer(add_completion=False)

_FIRST_DECISION = 4  # the window that a stream's first change comes with
_GRID = {"margin": (1.25, 1.5, 1.75, 2), "attack": (0.25, 1), "evidence": (0.25, 0.5, 1, 2)}


@app.command()
def live(
    corpus: Path,
    model: str = "scene",
    models: Path | None = None,
    validation: bool = typer.Option(False, help="The training split's rows with no open licence."),
    search: bool = typer.Option(False, help="Try other constants too. Needs --validation."),
    cache: Path = Path("runs/programs"),
) -> None:
    """Measure switches and delays, on the test split or on groups that scene-open never heard."""
    if search and not validation:
        raise typer.BadParameter("Constants are never chosen on the test split.")
    engine = Engine(Settings(models=models))
    found = engine.registry.find(model)
    manifest = found.manifest_as(SceneManifest)
    split = Split.TRAIN if validation else Split.TEST
    clips = (
        clip
        for clip in clips_of(corpus, {split}, "Listing")
        if not (validation and is_open(clip.details.get("licence", "")))
    )
    scored = trials(engine, found, clips, cache / f"{manifest.sha256[:12]}.{split}.pickle")
    print("The label's program:", figures(manifest, scored, None))
    print("Decided apart:", figures(manifest, scored, RULE), flush=True)
    for values in product(*_GRID.values()) if search else ():
        changed = dict(zip(_GRID, values, strict=True))
        print(changed, figures(manifest, scored, RULE._replace(**changed)), flush=True)


def figures(manifest: SceneManifest, scored: list[Trial], rule: ProgramRule | None) -> dict:
    """Return the figures of a rule, or with None those of taking each label's own program."""
    labels = {label.name: label for label in manifest.labels}
    chat_switches = []
    onset_delays_s = []
    change_delays_s = []
    right = []
    switches = 0
    true_changes = 0
    for trial in scored:
        ends_s, programs = _decided(manifest, trial, rule)
        switched = int(np.sum(programs[1:] != programs[:-1]))
        truth = [(start_s, labels[name]) for start_s, name in trial.truth]
        if trial.kind == "chat":
            chat_switches.append(max(0, switched - 1))
        elif trial.kind == "onset":
            onset_delays_s.append(_delay_s(ends_s, programs, *truth[0]))
        else:
            pairs = ((before, *later) for (_, before), later in pairwise(truth))
            changes = [(a, start_s, b) for a, start_s, b in pairs if a.program != b.program]
            switches += switched
            true_changes += len(changes)
            change_delays_s += [
                _delay_s(ends_s, programs, start_s, after)
                for before, start_s, after in changes
                if before.environment != after.environment
            ]
            wanted = np.array([label.program for _, label in truth])
            right.append(np.mean(programs == wanted[((ends_s - 0.01) // SCENE_S).astype(int)]))
    found = {
        "chat_switches_median": np.median(chat_switches),
        "chat_switches_mean": np.mean(chat_switches),
        "chats_with_at_most_2": np.mean(np.array(chat_switches) <= 2),
        "speech_delay_s": np.median(onset_delays_s),
        "surroundings_delay_s": np.median(change_delays_s),
        "switches_per_change": switches / true_changes,
        "time_right": np.mean(right),
    }
    return {name: round(float(value), 2) for name, value in found.items()}


def _decided(
    manifest: SceneManifest, trial: Trial, rule: ProgramRule | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return each window's end and its program, from a stream's first decision on."""
    tracker = SceneTracker(manifest, TimelineOptions(), rule=rule or RULE)
    windows = [window for run in trial.runs for window, _ in tracker.push(run)][_FIRST_DECISION:]
    own = {label.name: label.program for label in manifest.labels}
    programs = [window.program if rule else own[window.label] for window in windows]
    return np.array([window.end_s for window in windows]), np.array(programs)


def _delay_s(ends_s: np.ndarray, programs: np.ndarray, start_s: float, label: SceneLabel) -> float:
    """Return the audio that it took to reach the right program, or infinity if it never did."""
    reached = (ends_s > start_s) & (ends_s <= start_s + SCENE_S) & (programs == label.program)
    return float(ends_s[reached].min(initial=np.inf)) - start_s


@app.command()
def clips(sets: Path, model: str = "scene", models: Path | None = None) -> None:
    """Measure clips by program and by hearing-aid class, on the sets that make_sets.py wrote."""
    engine = Engine(Settings(models=models))
    manifest = engine.registry.find(model).manifest_as(SceneManifest)
    labels = {label.name: label for label in manifest.labels}
    for name in ("scene_recorded", "scene"):
        found = ClipSet.read(sets / name)
        answers = [labels[engine.scene(path, Options(model=model)).label] for path in found.paths]
        pairs = list(zip((labels[truth] for truth in found.labels), answers, strict=True))
        print(name, "by program:", dict(_accuracy(pairs, lambda label: label.program)))
        print(name, "by class:", dict(_accuracy(pairs, _hearing_aid_class)))


def _accuracy(
    pairs: list[tuple[SceneLabel, SceneLabel]], kind_of: Callable[[SceneLabel], str | None]
) -> Iterator[tuple[str, float]]:
    kinds = np.array([(kind_of(a), kind_of(b)) for a, b in pairs if kind_of(a)], dtype=str)
    right = kinds[:, 0] == kinds[:, 1]
    yield "all", round(float(right.mean()), 3)
    for kind in sorted(set(kinds[:, 0])):
        yield str(kind), round(float(right[kinds[:, 0] == kind].mean()), 3)


def _hearing_aid_class(label: SceneLabel) -> str | None:
    """Return one of the four classes. An empty room is none, and so is wrong as an answer."""
    if label.environment == "quiet_indoors":
        return "speech in quiet" if label.speech else None
    if label.speech:
        return "speech in noise"
    return "music" if label.environment == "music" else "noise"


if __name__ == "__main__":
    app()
