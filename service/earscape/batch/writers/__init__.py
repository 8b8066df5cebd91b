"""Results in each format. A format is one class and one line in `WRITERS`."""

from earscape.batch.request import Format
from earscape.batch.writers.annotations import AudacityWriter, RavenWriter
from earscape.batch.writers.base import Writer
from earscape.batch.writers.geojson import GeoJsonWriter
from earscape.batch.writers.parquet import ParquetWriter
from earscape.batch.writers.text import CsvWriter, JsonWriter, TableWriter

WRITERS: dict[Format, type[Writer]] = {
    Format.TABLE: TableWriter,
    Format.JSON: JsonWriter,
    Format.CSV: CsvWriter,
    Format.PARQUET: ParquetWriter,
    Format.GEOJSON: GeoJsonWriter,
    Format.RAVEN: RavenWriter,
    Format.AUDACITY: AudacityWriter,
}
