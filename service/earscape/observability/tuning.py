"""What a process that follows hundreds of streams asks of the system."""

import os
import sys
from contextlib import suppress


def tune_process() -> None:
    """Make the changes that later threads and processes inherit. A sandbox may forbid them."""
    if sys.platform != "linux":
        return
    import resource  # noqa: PLC0415 (Windows has none)

    with suppress(OSError, ValueError):  # the usual 1,024 descriptors are too few for the streams
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    # A thread wakes for every chunk. Letting it interrupt costs a sixth of the streams or more.
    if os.sched_getscheduler(0) == os.SCHED_OTHER:
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
