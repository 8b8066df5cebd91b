"""A stretch of a stream, and the stored event that it becomes."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from earscape.models.manifest import ChainsawManifest
from earscape.models.model import Model
from earscape.monitor.store.events import Event


class Moment(NamedTuple):
    """A point of a stream, by the clock and in any file."""

    time: datetime
    file: str | None = None
    file_s: float | None = None


@dataclass
class Finding:
    """A stretch of a stream. One that is not `closed` may still grow."""

    start_s: float
    end_s: float
    label: str
    score: float
    channel: int | None = None
    near_miss: bool = False
    closed: bool = False

    def as_event(self, model: Model, source_id: int, start: Moment) -> Event:
        """Return it as the store keeps it."""
        manifest = model.manifest
        is_detector = isinstance(manifest, ChainsawManifest)
        return Event(
            source_id=source_id,
            task=manifest.task,
            model=model.reference,
            label=self.label,
            negative_label=manifest.label_names[1] if is_detector else None,
            score=round(self.score, 5),
            near_miss=self.near_miss,
            start=start.time,
            duration_s=self.end_s - self.start_s,
            file=start.file,
            file_start_s=start.file_s,
            channel=self.channel,
        )
