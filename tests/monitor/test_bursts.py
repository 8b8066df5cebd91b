"""Resting between a stream's blocks, on a clock that the test moves."""

from types import SimpleNamespace

import numpy as np
import pytest

from earscape.audio.blocks import Block
from earscape.monitor.watch import network


@pytest.mark.parametrize(
    ("arrivals_s", "rests"), [([1, 2, 3, 4], 4), ([0, 0, 0, 0], 0), ([0, 0, 1, 2], 2)]
)
def test_only_live_audio_is_waited_for_and_none_is_delayed(monkeypatch, arrivals_s, rests):
    clock = SimpleNamespace(now_s=0, rests=0, monotonic=lambda: clock.now_s)

    def sleep(seconds):
        clock.now_s += seconds
        clock.rests += 1

    def blocks():
        for arrival_s in arrivals_s:
            clock.now_s = max(clock.now_s, arrival_s)
            yield Block(np.zeros((8000, 1), np.float32), 8000)

    clock.sleep = sleep
    monkeypatch.setattr(network, "time", clock)
    assert [clock.now_s for _ in network.in_bursts(blocks())] == arrivals_s
    assert clock.rests == rests
