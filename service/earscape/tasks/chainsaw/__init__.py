"""When a chainsaw ran."""

from collections.abc import Sequence

from earscape.models.manifest import ChainsawManifest
from earscape.models.model import Model
from earscape.models.registry import Registry
from earscape.models.scored import PipelineConfig
from earscape.tasks.base import Live, Task
from earscape.tasks.chainsaw.live import SawDecider
from earscape.tasks.chainsaw.options import ChainsawOptions
from earscape.tasks.chainsaw.recording import SawAnalyser
from earscape.tasks.chainsaw.results import ChainsawResult, SawEvent, SawWindow

__all__ = ["CHAINSAW", "ChainsawOptions", "ChainsawResult", "SawEvent", "SawWindow"]


class ChainsawTask(Task[ChainsawManifest, ChainsawOptions, ChainsawResult]):
    """Chainsaws in forest recordings."""

    name = "chainsaw"
    summary = "Tell when a chainsaw ran."
    model_task = "chainsaw"
    manifest = ChainsawManifest
    options = ChainsawOptions
    result = ChainsawResult
    finds_events = True
    rpc = "DetectChainsaw"
    live = Live(ChainsawOptions, ("threshold",), SawWindow, SawDecider)

    def analyser(self, manifest: ChainsawManifest, options: ChainsawOptions) -> SawAnalyser:
        """Return the analyser of one recording."""
        return SawAnalyser(manifest, options)

    def pipeline(
        self, model: Model, options: ChainsawOptions, registry: Registry
    ) -> PipelineConfig:
        """Score every channel: wind on the strongest would hide a saw on another."""
        return PipelineConfig(model, each_channel=True)

    def truth(self, labels: Sequence[str], label: str, place: str) -> int:
        """Take every label that is not the model's for the second, which is all but saws."""
        index = super().truth(labels, label, place)
        return 1 if index is None else index


CHAINSAW = ChainsawTask()
