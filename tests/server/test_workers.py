import asyncio
import os
import sys
import time
from contextlib import AsyncExitStack

import pytest

from earscape.server.dataplane import DataPlane
from earscape.server.workers import Workers


def test_no_more_run_at_once_while_streams_come_and_go():
    workers = Workers(2)
    running = []

    def work():
        running.append(None)
        time.sleep(0.05)
        beside = len(running)
        running.pop()
        return beside

    async def offer():
        streams = [lambda: False, lambda: True] * 4
        return await asyncio.gather(*(workers.run(work, give_way) for give_way in streams))

    assert max(asyncio.run(offer())) <= 2
    assert workers.busy == 0


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has a priority for each thread.")
@pytest.mark.parametrize(("streams", "gives_way"), [(1, False), (16, True)])
def test_requests_give_way_only_to_many_streams(engine, streams, gives_way):
    plane = DataPlane(engine)

    async def niceness():
        async with AsyncExitStack() as stack:
            for _ in range(streams):
                await stack.enter_async_context(plane.stream("grpc", {}, "stream"))
            async with plane.request("rest", "scene", {}, "request") as ticket:
                return await plane.work(ticket, lambda: os.nice(0))

    assert (asyncio.run(niceness()) > os.nice(0)) == gives_way
