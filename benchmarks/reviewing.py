"""What the review page's requests cost with a million events: `python -m benchmarks.reviewing`."""

import statistics
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from benchmarks.store_commands import cpu_time_s, store_command
from earscape.monitor.store import Store, schema
from earscape.monitor.store.embeddings import Embedding
from earscape.monitor.store.sources import save_source


def million(folder: Path, count: int = 1_000_000) -> None:
    """Time the review page's requests on a store of a year's events from 100 sources."""
    vectors = _fill(folder / "store", count)
    print(f"The database has {(folder / 'store/earscape.sqlite').stat().st_size / 1e6:.0f} MB")
    paths = [
        "overview",
        "tasks",
        "events",
        "events?order=newest&after=500000",
        "events?source=7",
        "events?day=2026-03-14",
        "events?day=2026-03-14&source=7&order=newest",
        "events?view=reviewed",
        "calendar?month=2026-03",
        "calendar?month=2026-03&source=7",
    ]
    with store_command(folder, "review", "--port", 0) as (server, http):

        def cost_ms(method: str, path: str, times: int, **body: object) -> float:
            before_s = cpu_time_s(server)
            for _ in range(times):
                http.request(method, f"/api/{path}", **body).raise_for_status()
            return 1000 * (cpu_time_s(server) - before_s) / times

        for path in paths:
            print(f"{cost_ms('GET', path, 10):6.0f} ms  {path}")
        print(
            f"{cost_ms('PUT', 'events/9/verdict', 10, json={'verdict': 'right'}):6.0f} ms  verdict"
        )
        print(f"{cost_ms('GET', 'events/1/similar', 1):6.0f} ms  similar, the first time")
        print(f"{cost_ms('GET', 'events/2/similar', 10):6.0f} ms  similar")
        recalls = []
        for index in range(10):
            found = http.get(f"/api/events/{index + 1}/similar").json()["events"][:10]
            truth = np.argsort(-(vectors @ vectors[index]))[1:11] + 1
            recalls.append(len({event["id"] for event in found} & set(truth.tolist())) / 10)
    print(f"Of the true ten nearest, it finds {statistics.mean(recalls):.0%}")


def _fill(folder: Path, count: int, batch: int = 20_000) -> np.ndarray:
    """Write events without clips. Their embeddings are clustered and not negative, as ours are."""
    random = np.random.default_rng(0)
    kinds = random.standard_normal((200, 64), np.float32)
    vectors = kinds[random.integers(200, size=count)] + random.standard_normal((count, 64), "f4")
    vectors = np.maximum(vectors, 0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    same = {"task": "chainsaw", "model": "chainsaw:1", "label": "chainsaw", "utc_offset_s": 0}
    first_s = datetime(2026, 1, 1, tzinfo=UTC).timestamp()

    def event(index: int, score: float) -> dict[str, object]:
        start = first_s + index / count * 365 * 86400
        reviewed = index % 100 == 50
        return same | {
            "source_id": 1 + index % 101 % 100,
            "score": score,
            "near_miss": score < 0.4,
            "start_time": start,
            "end_time": start + 10,
            "day": datetime.fromtimestamp(start, UTC).date().isoformat(),
            "verdict": "right" if reviewed else None,
            "true_label": "chainsaw" if reviewed else None,
            "reviewed_at": start if reviewed else None,
        }

    with closing(Store(folder, create=True)) as store, store.writing() as connection:
        connection.exec_driver_sql("PRAGMA cache_size = -300000")
        for number in range(100):
            save_source(connection, f"site-{number}")
        for first in range(0, count, batch):
            indices = range(first, first + batch)
            scores = random.uniform(0.2, 1, batch).tolist()
            connection.execute(schema.events.insert(), list(map(event, indices, scores)))
            rows = [{"event_id": i + 1} | Embedding(1, vectors[i]).columns() for i in indices]
            connection.execute(schema.embeddings.insert(), rows)
    return vectors


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        million(Path(scratch))
