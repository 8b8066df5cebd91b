"""Events' embeddings, and the search for the sounds most like one."""

from dataclasses import dataclass
from functools import cache
from threading import Lock

import numpy as np
from sqlalchemy import Connection, select

from earscape.audio.arrays import Floats
from earscape.monitor.store.schema import embeddings

_SKETCH_BITS = 256
_CANDIDATES = 2000
_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Embedding:
    """A vector, and a number that is the same for all the vectors that it may be compared with."""

    space: int
    vector: Floats

    def columns(self) -> dict[str, object]:
        """Return it as the store keeps it."""
        unit = self.vector / (np.linalg.norm(self.vector) or 1)
        signs = (unit - unit.mean()) @ _hyperplanes(len(unit)) > 0
        return {
            "space": self.space,
            "sketch": np.packbits(signs).tobytes(),
            "vector": unit.astype("<f2").tobytes(),
        }


class SimilarityIndex:
    """Finds the nearest embeddings by cosine, with 40 bytes of memory for each event.

    An event's sketch says on which side of 256 fixed hyperplanes its vector lies (SimHash). The
    sketches that differ in the fewest bits are the candidates, and only their vectors are read.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._space: int | None = None
        self._clear()

    def nearest(self, connection: Connection, event_id: int, count: int) -> dict[int, float]:
        """Return other events' similarity by id, highest first. An event may have no embedding."""
        own = connection.execute(
            select(embeddings).where(embeddings.c.event_id == event_id)
        ).first()
        if own is None:
            return {}
        with self._lock:
            self._catch_up(connection, own.space)
            distances = np.zeros(len(self._ids), np.uint16)
            for words, word in zip(self._sketches.T, np.frombuffer(own.sketch, "u8"), strict=True):
                distances += np.bitwise_count(words ^ word)
            candidates = self._ids[np.argsort(distances, kind="stable")[:_CANDIDATES]]
        query = select(embeddings).where(embeddings.c.event_id.in_(candidates.tolist()))
        rows = [row for row in connection.execute(query) if row.space == own.space]
        vectors = np.array([np.frombuffer(row.vector, "<f2") for row in [own, *rows]], np.float32)
        cosines = vectors[1:] @ vectors[0]
        ranked = [(rows[at].event_id, float(cosines[at])) for at in np.argsort(-cosines)]
        return dict([pair for pair in ranked if pair[0] != event_id][:count])

    def _clear(self) -> None:
        self._ids = np.empty(0, np.int64)
        self._sketches = np.empty((0, _SKETCH_BITS // 64), np.uint64)

    def _catch_up(self, connection: Connection, space: int) -> None:
        if space != self._space:
            self._space = space
            self._clear()
        query = (
            select(embeddings.c.event_id, embeddings.c.sketch)
            .where(embeddings.c.space == space)
            .where(embeddings.c.event_id > int(self._ids.max(initial=0)))
        )
        ids = [self._ids]
        sketches = [self._sketches]
        for rows in connection.execute(query).partitions(_ROWS_AT_ONCE):
            ids.append(np.array([row[0] for row in rows]))
            words = np.frombuffer(b"".join([row[1] for row in rows]), np.uint64)
            sketches.append(words.reshape(len(rows), -1))
        if len(ids) > 1:
            self._ids = np.concatenate(ids)
            self._sketches = np.concatenate(sketches)


@cache
def _hyperplanes(width: int) -> Floats:
    # Stored sketches depend on these, and only the legacy generator's stream is fixed for ever.
    return np.random.RandomState(0).standard_normal((width, _SKETCH_BITS)).astype(np.float32)
