"""The scenes of a recording over time."""

from earscape.models.manifest import SceneManifest
from earscape.models.scored import AudioInfo, Scored
from earscape.tasks.base import Findings, Task
from earscape.tasks.timeline.options import TimelineOptions
from earscape.tasks.timeline.results import Span, TimelineResult
from earscape.tasks.timeline.tracker import SceneTracker

__all__ = ["TIMELINE", "Span", "TimelineOptions", "TimelineResult"]


class TimelineAnalyser:
    """Keeps every window and segment of a recording."""

    def __init__(self, manifest: SceneManifest, options: TimelineOptions) -> None:
        self._windows: list[Span] = []
        self._segments: list[Span] = []
        self._tracker = SceneTracker(manifest, options, on_segment=self._segments.append)

    def push(self, scored: Scored) -> None:
        """Decide more windows."""
        self._windows += self._tracker.push(scored)

    def finish(self, audio: AudioInfo) -> Findings:
        """Return the fields of a `TimelineResult`."""
        summary = self._tracker.finish(audio.duration_s)
        return {"summary": summary, "segments": self._segments, "windows": self._windows}


class TimelineTask(Task[SceneManifest, TimelineOptions, TimelineResult]):
    """Timelines for hearing research."""

    name = "timeline"
    summary = "Tell the scenes of a recording over time."
    model_task = "scene"
    manifest = SceneManifest
    options = TimelineOptions
    result = TimelineResult
    rpc = "GetTimeline"

    def analyser(self, manifest: SceneManifest, options: TimelineOptions) -> TimelineAnalyser:
        """Return the analyser of one recording."""
        return TimelineAnalyser(manifest, options)


TIMELINE = TimelineTask()
