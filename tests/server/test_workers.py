import asyncio
import time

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
