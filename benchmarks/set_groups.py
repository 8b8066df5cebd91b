"""Say which recording each clip of the fixed sets came from, so that intervals are by group."""

import csv
import runpy
from pathlib import Path

import typer

from earscape_training.data.label_tables import PROVENANCE_TABLE

_MIXED_IN = {"speech", "small_room", "large_room"}


def main(corpus: Path, sets: Path) -> None:
    """Replay the draws of the corpus's make_sets.py, and write a table beside each set's labels."""
    maker = runpy.run_path(str(corpus / "make_sets.py"))
    drawn = []

    class Watched(maker["Pool"]):
        def group(self, column: str, value: str, min_s: float) -> list[dict[str, str]]:
            rows = super().group(column, value, min_s)
            drawn.append((value, rows[0]["group"]))
            return rows

    for name in ("scene", "scene_recorded", "chainsaw", "egocentric"):
        rows = []
        for number, (_, condition, _) in enumerate(maker[name](Watched(corpus, "test"), 100)):
            # Surroundings and saws are far scarcer than talkers and rooms.
            _, group = min(drawn, key=lambda draw: draw[0] in _MIXED_IN)
            rows.append((f"{number:04d}.{condition}.wav", group))
            drawn.clear()
        with (sets / name / PROVENANCE_TABLE).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("file", "group"), *rows])


if __name__ == "__main__":
    typer.run(main)
