import pytest

from earscape.models.manifest import EventRule
from earscape.tasks.chainsaw.events import SawTracker
from earscape.tasks.chainsaw.results import SawWindow

BURSTS = EventRule(threshold=0.4, burst_windows=3)


def _events(rule, scores):
    events = []
    tracker = SawTracker(rule, None, events.append)
    for start_s, score in enumerate(scores):
        tracker.push(SawWindow(start_s, start_s + 3, score, False))
    tracker.finish()
    return [(event.start_s, event.end_s) for event in events]


@pytest.mark.parametrize("before", [0, 2, 20])
def test_a_short_run_of_high_scores_is_an_event(before):
    scores = [0] * before + [0.9] * 3 + [0] * 20
    assert _events(BURSTS, scores) == [(before, before + 5)]
    assert _events(EventRule(threshold=0.4), scores) == []


@pytest.mark.parametrize("run", [[0.6] * 3, [1, 1], [1, 0.2, 1]])
def test_a_weaker_shorter_or_flickering_run_is_none(run):
    assert _events(BURSTS, [0] * 20 + run + [0] * 20) == []


def test_a_long_run_of_moderate_scores_is_still_one_event():
    assert _events(BURSTS, [0] * 20 + [0.6] * 15 + [0.95] * 3 + [0] * 20) == [(20, 40)]
