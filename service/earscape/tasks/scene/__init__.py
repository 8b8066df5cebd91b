"""One scene for a whole clip, or the scene of the moment in a live stream."""

from earscape.models.manifest import SceneManifest
from earscape.models.model import Model
from earscape.models.registry import Registry
from earscape.models.scored import PipelineConfig
from earscape.tasks.base import Live, Task
from earscape.tasks.options import Options
from earscape.tasks.scene.clip import ClipAnalyser
from earscape.tasks.scene.live import SceneDecider
from earscape.tasks.scene.results import SceneResult
from earscape.tasks.timeline import Span, TimelineOptions
from earscape.tasks.timeline.options import SceneOptions

__all__ = ["SCENE", "SceneOptions", "SceneResult"]

_LIVE_OPTIONS = ("aggregation", "context_windows", "spl_offset_db", "programs", "hold_s", "scores")


class SceneTask(Task[SceneManifest, Options, SceneResult]):
    """Scenes for hearing devices. It takes `SceneOptions`, or the `Options` of every task."""

    name = "scene"
    summary = "Tell the scene of a clip, and the hearing program for it."
    model_task = "scene"
    manifest = SceneManifest
    options = SceneOptions
    result = SceneResult
    rpc = "ClassifyScene"
    live = Live(TimelineOptions, _LIVE_OPTIONS, Span, SceneDecider)

    def analyser(self, manifest: SceneManifest, options: Options) -> ClipAnalyser:
        """Return the analyser of one clip."""
        return ClipAnalyser(manifest, _with_defaults(options))

    def pipeline(self, model: Model, options: Options, registry: Registry) -> PipelineConfig:
        """Calibrate the levels."""
        return PipelineConfig(model, level_offset_db=_with_defaults(options).spl_offset_db or 0)


def _with_defaults(options: Options) -> SceneOptions:
    return options if isinstance(options, SceneOptions) else SceneOptions()


SCENE = SceneTask()
