"""Annotations for Raven and Audacity. Each file gets all that lies within it."""

from collections.abc import Sequence

from earscape.batch.jobs import Job
from earscape.batch.outcomes import Outcome
from earscape.batch.writers.base import Writer, encoded
from earscape.features.logmel import MelSettings
from earscape.io.safe_text import as_cell, printable

_RAVEN_COLUMNS = (
    "Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)",
    "High Freq (Hz)", "Begin File", "Begin Path", "File Offset (s)", "Annotation", "Confidence",
    "Source", "Model",
)  # fmt: skip
_USUAL_HIGH_HZ = 2000


class AudacityWriter(Writer):
    """A label track: a start, an end and a text on each line, with no header."""

    writes_files = True
    one_file_each = True

    def of_file(self, job: Job, outcome: Outcome, *, first: bool) -> bytes:
        """Return one recording's labels."""
        lines = (
            f"{stretch.start_s:.6f}\t{stretch.end_s:.6f}\t{printable(stretch.label)}\n"
            for stretch in outcome.heard
            if stretch.label
        )
        return encoded("".join(lines))


class RavenWriter(Writer):
    """One selection table for all files.

    Raven opens the files that a table names end to end, so `Begin Time` counts through those, and
    `File Offset` is the time within one.
    """

    writes_files = True
    _selections = 0
    _before_s = 0.0

    def count(self, outcome: Outcome) -> None:
        """Go on after a file's selections."""
        if selections := sum(bool(stretch.label) for stretch in outcome.heard):
            self._selections += selections
            self._before_s += outcome.duration_s

    def of_file(self, job: Job, outcome: Outcome, *, first: bool) -> bytes:
        """Return one file's selections."""
        features = self.manifest and self.manifest.features
        high_hz = features.high_hz if isinstance(features, MelSettings) else _USUAL_HIGH_HZ
        lines: list[Sequence[object]] = [_RAVEN_COLUMNS] if first else []
        labelled = (stretch for stretch in outcome.heard if stretch.label)
        for number, stretch in enumerate(labelled, self._selections + 1):
            channel = outcome.channel if stretch.channel is None else stretch.channel
            times = (f"{self._before_s + s:.3f}" for s in (stretch.start_s, stretch.end_s))
            box = ("Spectrogram 1", channel + 1, *times, 0, high_hz)
            where = (job.path.name, job.absolute, f"{stretch.start_s:.3f}")
            what = (stretch.label, f"{stretch.confidence:.4f}", job.source.name, self.model)
            lines.append((number, *box, *where, *what))
        return encoded("".join("\t".join(str(as_cell(c)) for c in line) + "\n" for line in lines))
