"""The scored chunks of the chain in progress, so that a resumed run need not score them again.

A chain's decisions depend on all of it so far, and it may be a month long. Deciding is quick, so a
resumed run decides the chain again from its start, from these scores.
"""

import base64
import hashlib
import io
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from earscape.batch.chains import Chunk
from earscape.batch.chunks import FileFacts, ScoredChunk
from earscape.batch.windows import named_values
from earscape.models.scored import Scored

_KEY_BYTES = 32


class ScoreCache:
    """A file with a key and a chunk's JSON on each line. Without a path it keeps nothing."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._offsets: dict[bytes, int] = {}
        if path and path.exists():
            with path.open("r+b") as file:
                offset = 0
                for line in file:
                    if not line.endswith(b"\n") or b"\0" in line:  # a kill, or a power cut
                        break
                    self._offsets[line[:_KEY_BYTES]] = offset + _KEY_BYTES
                    offset += len(line)
                file.truncate(offset)

    def has(self, chunk: Chunk) -> bool:
        """Whether an earlier start scored a chunk that has not been loaded yet."""
        return bool(self._offsets) and _key(chunk) in self._offsets

    def load(self, chunk: Chunk) -> ScoredChunk:
        """Return a chunk that it has, once."""
        offset = self._offsets.pop(_key(chunk))
        with Path(self._path or "").open("rb") as file:
            file.seek(offset)
            windows, files, cpu_s = json.loads(file.readline())
        values = {name: _decoded(value) for name, value in windows.items()}
        return ScoredChunk(Scored(**values), [FileFacts(**facts) for facts in files], cpu_s)

    def save(self, chunk: Chunk, scored: ScoredChunk) -> None:
        """Keep a chunk, unless it has a bad file to try again. A new chain replaces the last."""
        if not self._path or any(facts.fault for facts in scored.files):
            return
        content = [named_values(scored.windows), list(map(asdict, scored.files)), scored.cpu_s]
        with self._path.open("ab" if chunk.offset_s or self._offsets else "wb") as file:
            file.write(_key(chunk) + json.dumps(content, default=_encoded).encode() + b"\n")


def _key(chunk: Chunk) -> bytes:
    files = [(job.absolute, job.size) for job in (*chunk.jobs, *chunk.following)]
    return hashlib.sha256(ascii((files, chunk.offset_s)).encode()).hexdigest()[:_KEY_BYTES].encode()


def _encoded(array: np.ndarray) -> dict[str, str]:
    file = io.BytesIO()
    np.save(file, array)
    return {"npy": base64.b64encode(file.getvalue()).decode()}


def _decoded(value: Any) -> Any:
    return np.load(io.BytesIO(base64.b64decode(value["npy"]))) if isinstance(value, dict) else value
