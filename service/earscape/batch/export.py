"""One result in any format, just as the command would write it."""

from earscape.batch.jobs import Job
from earscape.batch.outcomes import outcome_of
from earscape.batch.request import Format
from earscape.batch.sources import Source
from earscape.batch.writers import WRITERS
from earscape.models.manifest import Manifest
from earscape.tasks.results import Result


def export_result(
    result: Result, name: str, form: Format, manifest: Manifest | None = None
) -> bytes:
    """Return a file's content.

    Args:
        result: Of any task.
        name: The recording's, which also stands for its source.
        form: The format.
        manifest: The model's, from which Raven's selections get their height.
    """
    job = Job(name, name, name, 0, Source(name), result.start_time, result.recorder)
    names = [name, *(stretch.label or "" for stretch in result.stretches())]
    writer = WRITERS[form](
        result.model.reference, manifest, for_spreadsheet=not "".join(names).isascii()
    )
    outcome = outcome_of(job, result, (), as_json=writer.wants_json)
    if writer.writes_files:
        return writer.of_file(job, outcome, first=True)
    return writer.of_rows(outcome.rows)
