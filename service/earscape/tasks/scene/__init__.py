"""One scene for a whole clip, or the scene of the moment in a live stream."""

from earscape.models.manifest import SceneManifest
from earscape.tasks.base import Live, Task
from earscape.tasks.options import Options
from earscape.tasks.scene.clip import ClipAnalyser
from earscape.tasks.scene.live import SceneDecider
from earscape.tasks.scene.results import SceneResult
from earscape.tasks.timeline import Span, TimelineOptions

__all__ = ["SCENE", "SceneResult"]


class SceneTask(Task[SceneManifest, Options, SceneResult]):
    """Scenes for hearing devices."""

    name = "scene"
    summary = "Tell the scene of a clip, and the hearing program for it."
    model_task = "scene"
    manifest = SceneManifest
    options = Options
    result = SceneResult
    rpc = "ClassifyScene"
    live = Live(TimelineOptions, ("aggregation", "context_windows"), Span, SceneDecider)

    def analyser(self, manifest: SceneManifest, options: Options) -> ClipAnalyser:
        """Return the analyser of one clip."""
        return ClipAnalyser(manifest)


SCENE = SceneTask()
