"""Test vectors for the choice of program alone, from scores that take it down every path."""

from typing import Any

import numpy as np

from earscape.models.manifest import SceneManifest
from earscape.models.scored import Scored
from earscape.tasks.timeline import TimelineOptions
from earscape.tasks.timeline.programs import QUIET_DBA
from earscape.tasks.timeline.selector import RULE
from earscape.tasks.timeline.tracker import SceneTracker

_STRETCHES = 150
_LONGEST_STRETCH = 40  # windows: more than any hold


def program_vectors(manifest: SceneManifest) -> dict[str, Any]:
    """Return the constants, and a calibrated stream's windows with the decision after each."""
    options = TimelineOptions(spl_offset_db=0)
    scored = _made_up(manifest)
    decided = SceneTracker(manifest, options).push(scored)
    rows = zip(decided, scored.scores.tolist(), scored.unknown.tolist(), strict=True)
    return {
        "rule": RULE._asdict() | {"hold_s": options.hold_s, "quiet_dba": QUIET_DBA},
        "windows": [
            {
                "scores": scores,
                "unknown": unknown,
                "silent": window.silent,
                "level_dba": window.level_dba,
                "label": window.label,
                "program": window.program,
            }
            for (window, _), scores, unknown in rows
        ],
    }


def _made_up(manifest: SceneManifest) -> Scored:
    """Wander among the labels, half of the time to the same place with or without speech."""
    rng = np.random.default_rng(0)
    places = [label.environment or label.name for label in manifest.labels]
    labels = [0]
    for _ in range(_STRETCHES - 1):
        twins = [at for at, place in enumerate(places) if place == places[labels[-1]]]
        twins.remove(labels[-1])
        labels.append(int(rng.choice(twins if twins and rng.random() < 0.5 else len(places))))
    lengths = rng.integers(2, _LONGEST_STRETCH, _STRETCHES)
    kinds = rng.choice(["scene", "quiet", "unknown", "silent"], _STRETCHES, p=[0.5, 0.3, 0.1, 0.1])
    kinds = kinds.repeat(lengths)
    strengths = rng.choice([6, 30, 200], _STRETCHES)  # the weaker try the constants
    spreads = np.where(strengths < 30, 0.2, 1).repeat(lengths)
    odds = np.exp(rng.standard_normal((len(kinds), len(places))) * spreads[:, None])
    odds[np.arange(len(kinds)), np.repeat(labels, lengths)] *= strengths.repeat(lengths)
    # Multiples of 1/1024 are exact in every floating-point type, and so are their sums.
    scores = np.round(1024 * odds / odds.sum(axis=1, keepdims=True)) / 1024
    powers = 10 ** (np.where(kinds == "quiet", QUIET_DBA - 10, QUIET_DBA + 25) / 10)
    starts_s = np.arange(len(kinds)) * manifest.hop_s
    return Scored(
        starts_s.tolist(),
        (starts_s + manifest.window_s).tolist(),
        silent=kinds == "silent",
        scores=scores.astype(np.float32),
        unknown=(kinds == "unknown").astype(np.float32),
        powers=powers[:, None].repeat(manifest.window_frames, axis=1).astype(np.float32),
    )
