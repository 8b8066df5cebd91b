"""A clip's embedding."""

import zlib
from functools import lru_cache

import numpy as np

from earscape.audio.arrays import Floats
from earscape.audio.limits import Limits
from earscape.audio.options import AudioOptions
from earscape.audio.source import read_blocks
from earscape.errors import EmptyAudioError
from earscape.features.reader import FrameReader
from earscape.models.model import Model
from earscape.models.pipeline import Pipeline
from earscape.models.scored import PipelineConfig
from earscape.monitor.store.clips import Clip
from earscape.monitor.store.embeddings import Embedding


def embed(clip: Clip, scoring: PipelineConfig) -> Embedding | None:
    """Return the mean of the model's embeddings over an event, unless it is too short to score.

    For a model that has no embedding, the mean and the spread of each feature stand in.
    """
    samples = clip.samples[round(clip.start_s * clip.rate_hz) : round(clip.end_s * clip.rate_hz)]
    options = AudioOptions(sample_rate=clip.rate_hz)
    space = _space(scoring.model)
    try:
        if space is None:
            features = scoring.model.manifest.features
            reader = FrameReader(features, options, Limits())
            frames = np.concatenate([run.values for run in reader.frames(samples) if len(run)])
            return Embedding(zlib.crc32(features.model_dump_json().encode()), _statistics(frames))
        pipeline = Pipeline(scoring, options, Limits())
        blocks = read_blocks(samples, options, Limits())
        runs = [run for block in blocks for run in pipeline.push(block)] + pipeline.finish()
    except EmptyAudioError:
        return None
    vectors = [run.embeddings for run in runs if run.embeddings is not None]
    return Embedding(space, np.concatenate(vectors).mean(axis=0)) if vectors else None


def _statistics(frames: Floats) -> Floats:
    means = frames.mean(axis=0)
    spreads = frames.std(axis=0)
    return np.concatenate([means - means.mean(), spreads - spreads.mean()])  # whatever the level


@lru_cache(maxsize=8)
def _space(model: Model) -> int | None:
    """Name a model's embedding by its strongest answers to fixed noise.

    An adapted model then shares its parent's space, and a model that was trained again does not.
    """
    shape = (model.manifest.window_frames, model.manifest.features.width)
    noise = np.random.RandomState(0).standard_normal(shape).astype(np.float32)
    embedding = model.run(noise).embedding
    if embedding is None:
        return None
    strongest = np.argsort(embedding[0], kind="stable")[-8:]
    return zlib.crc32(repr([embedding.shape[1], *strongest.tolist()]).encode())
