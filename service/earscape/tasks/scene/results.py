"""The result of the scene task."""

from collections.abc import Sequence

from pydantic import Field

from earscape.tasks.results import UNKNOWN, ClipScore, Result, Row, Stretch, Unknown, counted_as
from earscape.tasks.timeline.results import LevelDba, SnrDb


class SceneResult(Result):
    """The scene of a clip."""

    label: str = Field(description="The likeliest scene, even if the sound is `unknown`.")
    confidence: float = Field(description="The label's score.")
    environment: str = Field(description="The surroundings, whether or not anyone is talking.")
    speech_probability: float = Field(description="That people are talking, a crowd included.")
    program: str | None = Field(description="The hearing program to suggest.")
    level_dbfs: float = Field(description="RMS level, with `gain_db` applied.")
    scores: dict[str, float] = Field(description="For each label, from its mean over the windows.")
    unknown: Unknown = False
    unknown_probability: float = Field(default=0, description="0 from a model that cannot tell.")
    level_dba: LevelDba = None
    snr_db: SnrDb = None

    def rows(self) -> list[Row]:
        """Return one row."""
        first = dict.fromkeys(("label", "confidence", "duration_s"))
        row = first | self.model_dump(exclude={"model", "usage", "scores", "recorder"})
        if self.unknown:
            row |= {"label": UNKNOWN, "environment": UNKNOWN}
        return [row]

    def stretches(self) -> list[Stretch]:
        """Return the whole clip."""
        label = counted_as(self.label, silent=self.silent, unknown=self.unknown)
        confidence = self.unknown_probability if self.unknown else self.confidence
        return [Stretch(0, self.duration_s, label, confidence)]

    def clip_score(self, labels: Sequence[str], span_s: tuple[float, float]) -> ClipScore:
        """Return the clip's label and scores."""
        return ClipScore(labels.index(self.label), list(self.scores.values()))
