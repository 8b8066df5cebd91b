"""One scene for a whole clip."""

import numpy as np
from numpy.typing import NDArray

from earscape.audio.arrays import Floats
from earscape.models.manifest import SceneManifest
from earscape.models.scored import AudioInfo, Scored
from earscape.tasks.base import Findings
from earscape.tasks.timeline.measures import MeanSnr, decibels, frame_powers
from earscape.tasks.timeline.options import SceneOptions
from earscape.tasks.timeline.programs import ProgramTable

_WINDOW_COUNTS = (1, 20)  # that a manifest's `clip_powers` are for


class ClipAnalyser:
    """Averages the scores of the windows in which there was something to hear."""

    def __init__(self, manifest: SceneManifest, options: SceneOptions) -> None:
        self._programs = ProgramTable(manifest, options)
        self._energy = 0.0
        self._frames = 0
        self._snr = MeanSnr()
        self._manifest = manifest
        self._total = np.zeros(len(manifest.labels))
        self._unknown = 0.0
        self._count = 0

    def push(self, scored: Scored) -> None:
        """Count more windows in."""
        audible = ~scored.silent
        self._total += scored.scores[audible].sum(axis=0)
        self._unknown += float(scored.unknown[audible].sum())
        self._count += int(audible.sum())
        self._add_powers(frame_powers(scored))
        if scored.snr_db is not None:
            speech = (scored.scores @ self._programs.speech)[audible].tolist()
            for ratio, probability in zip(scored.snr_db[audible].tolist(), speech, strict=True):
                self._snr.add(ratio, probability)

    def finish(self, audio: AudioInfo) -> Findings:
        """Return the fields of a `SceneResult`."""
        labels = self._manifest.labels
        level_dba = decibels(self._energy / self._frames)
        if self._count:
            scores = self._scores()
            best = int(scores.argmax())
            speech = min(1.0, float(scores @ self._programs.speech))
        else:  # a dead microphone is no evidence for any scene
            scores = np.full(len(labels), 1 / len(labels))
            best = self._manifest.silence_index
            speech = 0.0
        rounded = scores.round(5).tolist()
        unknown = round(self._unknown / (self._count or 1), 5)
        return {
            "label": labels[best].name,
            "confidence": rounded[best],
            "environment": labels[best].environment or labels[best].name,
            "speech_probability": round(speech, 5),
            "program": self._programs.program(best, level_dba),
            "level_dbfs": round(audio.level_dbfs, 1),
            "scores": dict(zip(self._manifest.label_names, rounded, strict=True)),
            "unknown": unknown >= self._manifest.unknown_threshold,
            "unknown_probability": unknown,
            "level_dba": level_dba,
            "snr_db": self._snr.db,
        }

    def _add_powers(self, powers: Floats) -> None:
        """Count each frame once, although windows overlap."""
        overlap = self._manifest.window_frames - self._manifest.hop_frames
        new = powers[:, overlap:].ravel()
        if not self._frames:
            new = np.concatenate([powers[0, :overlap], new])
        new = new[~np.isnan(new)]
        self._energy += float(new.sum())
        self._frames += len(new)

    def _scores(self) -> NDArray[np.float64]:
        """Calibrate the means: a longer clip is right more often, but its means are no higher."""
        means = (self._total / self._count).clip(min=0)
        raised = means ** np.interp(self._count, _WINDOW_COUNTS, self._manifest.clip_powers)
        # Their sum stays, since the scores of a model such as YAMNet need not add up to 1.
        return np.asarray(raised * (means.sum() / (raised.sum() or 1)))
