"""Running a task for an admitted request, whatever its protocol."""

from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from io import IOBase
from typing import TypeVar

from earscape.audio.source import Audio
from earscape.io.stages import current_stages
from earscape.models.model import Model
from earscape.server.dataplane import DataPlane
from earscape.server.records import RequestRecord, request_id
from earscape.server.rollout import agreement
from earscape.server.series import SHADOW
from earscape.server.tickets import Ticket
from earscape.tasks import AnyTask
from earscape.tasks.options import Options
from earscape.tasks.results import Result

_T = TypeVar("_T")


async def infer(
    plane: DataPlane,
    ticket: Ticket,
    task: AnyTask,
    audio: Audio,
    options: Options,
    encode: Callable[[Result], _T],
    name: str | None = None,
) -> _T:
    """Run a task on a worker, and account for it.

    Args:
        plane: The data plane.
        ticket: The request's.
        task: What to run.
        audio: The recording.
        options: Of the task's own type.
        encode: Makes the answer. A long timeline is slow to encode, so it runs on the worker too.
        name: The file's name, which may tell when it was recorded.

    Raises:
        EarscapeError: The audio, an option or the model is at fault.
    """
    record = ticket.record
    model = plane.rollout.choose(task, options.model)
    shadow = plane.rollout.choose_shadow(model, options.model)
    record.model = model.reference

    def run(chosen: Model) -> Result:
        if isinstance(audio, IOBase):
            audio.seek(0)
        # The default is looked up again, since it may have been removed while the request waited.
        pinned = {"model": chosen.reference} if plane.rollout.is_candidate(chosen) else {}
        result: Result = plane.engine.run(task, audio, options.model_copy(update=pinned), name=name)
        return result

    def work() -> tuple[Result, _T]:
        record.mark("queue")
        current_stages.set(record.trace.stages if record.trace else None)
        try:
            result = run(model)
        finally:
            record.mark("analyse")
        answer = encode(result)
        record.mark("encode")
        return result, answer

    result, answer = await plane.work(ticket, lambda: copy_context().run(work))
    record.count_result(result)
    if shadow:
        # Within the request, since its audio may not be kept any longer.
        with (
            suppress(Exception),  # its record has counted and logged it
            RequestRecord(plane.metrics, SHADOW, task.name, request_id(None)) as shadow_record,
        ):
            shadow_record.model = shadow.reference
            other = await plane.work(ticket, lambda: run(shadow))
            shadow_record.count_result(other)
            share = agreement(task, result, other)
            plane.metrics.agreement(task.name, shadow_record.model).observe(share)
        record.mark(SHADOW)
    return answer
