"""Events as points on a map."""

import json
from collections.abc import Sequence

from earscape.batch.writers.base import Writer
from earscape.io.console import say
from earscape.tasks.results import Row


class GeoJsonWriter(Writer):
    """A feature collection (RFC 7946), with a point at its recorder for each event or total."""

    writes_rows = True
    only_events = True

    def of_rows(self, rows: Sequence[Row]) -> bytes:
        """Return the collection. A row with no position has a null geometry."""
        features = [_feature(dict(row)) for row in rows if row.get("detected", True)]
        if unplaced := sum(feature["geometry"] is None for feature in features):
            say(f"{unplaced:,} of the features have no position; --sources can give them one.")
        return f"{json.dumps({'type': 'FeatureCollection', 'features': features})}\n".encode()


def _feature(row: Row) -> Row:
    position = [row.pop("longitude", None), row.pop("latitude", None)]
    geometry = None if None in position else {"type": "Point", "coordinates": position}
    return {"type": "Feature", "geometry": geometry, "properties": row}
