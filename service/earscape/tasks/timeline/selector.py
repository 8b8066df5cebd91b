"""The hearing program of the moment: quick to attack when speech begins, and slow to release.

A program's score is the sum of its labels' scores, so doubt between two of them moves nothing.
The programs then compete as labels do in `CusumSmoother`, with three differences:

- Two speeds. A wide lead switches at once, and a narrow one only if it lasts.
- Attack. A program for speech needs less of a lead if nobody has been talking.
- Hold. For `hold_s` after the last speech, the score of the same surroundings without speech counts
  for the present program. Other surroundings get no such handicap, and take over as usual.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from earscape.audio.arrays import Floats
from earscape.tasks.base import Resumption
from earscape.tasks.timeline.programs import ProgramTable

# A resumed stream's first windows are scored without history, so they switch nothing.
_WARM_UP_WINDOWS = 4


class ProgramRule(NamedTuple):
    """When the program changes. Leads are natural logs of score ratios."""

    floor: float = 0.02  # added to each score, so that no single window counts for too much
    margin: float = 1.75  # the lead that a window must exceed
    attack: float = 0.25  # the total lead that starts a program for speech
    evidence: float = 0.5  # the total lead that makes any other change
    slow_margin: float = 0.5  # the same two for a lead that is narrow, but lasts
    slow_evidence: float = 9
    speech: float = 0.5  # the probability from which a window is speech


RULE = ProgramRule()
"""Chosen with `benchmarks/hearing_programs.py`."""


class Evidence(NamedTuple):
    """What one window says about the programs."""

    shares: list[float]  # the score of each program
    talk: int | None  # the likeliest label with speech, if there is speech
    quiet: bool


class ProgramSelector:
    """Decides window by window, looking only backwards.

    Args:
        table: The programs.
        hold_windows: How long a pause in speech keeps its program.
        start: The label and the program that held before a resumed stream.
        rule: The constants.
    """

    def __init__(
        self, table: ProgramTable, hold_windows: int, start: Resumption, rule: ProgramRule = RULE
    ) -> None:
        self._table = table
        self._rule = rule
        self._hold_windows = hold_windows
        self._program = table.silence
        self._leads = [0.0] * len(table.names)
        self._slow_leads = [0.0] * len(table.names)
        self._started = False
        self._warming_up = 0
        self._hold_left = -1  # below 0 once the talk is over
        self._pause = self._program  # the program that the hold keeps out
        self._before = self._program  # the one that the last change displaced
        identity = np.eye(len(table.names), dtype=np.float32)
        self._members = (identity[table.usual], identity[table.in_quiet])  # (labels, programs)
        self._resume(start)

    def weigh(self, scores: Floats, speech: list[float], levels: list[float]) -> Iterator[Evidence]:
        """Yield the evidence of each window, from its scores, speech probability and level."""
        quiet = list(map(self._table.is_quiet, levels))
        shares = scores @ self._members[0]  # (windows, programs)
        if any(quiet):
            shares[quiet] = scores[quiet] @ self._members[1]
        likeliest = (scores * self._table.speech).argmax(axis=1).tolist()
        pairs = zip(likeliest, speech, strict=True)
        talk = (label if p >= self._rule.speech else None for label, p in pairs)
        return map(Evidence, shares.tolist(), talk, quiet)

    def hear(self, window: Evidence) -> str | None:
        """Return the program after a window of one of the scenes."""
        table = self._table
        wanted = None if window.talk is None else table.usual[window.talk]
        rival = self._compete(window.shares)
        attacks = rival == wanted and self._hold_left < 0
        needed = self._rule.attack if attacks else self._rule.evidence
        wins = self._leads[rival] > needed or self._slow_leads[rival] > self._rule.slow_evidence
        self._warming_up -= 1
        if not self._started or (wins and self._warming_up < 0):
            self._switch(rival)
        self._started = True
        if window.talk is not None and wanted == self._program:
            self._hold(table.in_pause[window.talk])
        elif window.talk is not None and self._hold_left >= 0:
            self._hold(self._pause)
        else:
            self._hold_left -= 1
        return self._allowed(window)

    def wait(self, window: Evidence, *, dead: bool) -> str | None:
        """Return the program after a window of digital silence, or of an unknown sound."""
        self._hold_left -= 1
        if dead and self._hold_left < 0:
            self._switch(self._table.silence)
        return self._allowed(window)

    def _compete(self, shares: list[float]) -> int:
        """Add a window to each program's lead, and return the window's best program."""
        if self._hold_left > 0 and self._pause != self._program:
            shares[self._program] += shares[self._pause]
            shares[self._pause] = 0
        rule = self._rule
        own = shares[self._program] + rule.floor
        for index, share in enumerate(shares):
            lead = math.log((share + rule.floor) / own)
            self._leads[index] = max(0, self._leads[index] + lead - rule.margin)
            self._slow_leads[index] = max(0, self._slow_leads[index] + lead - rule.slow_margin)
        return shares.index(max(shares))

    def _switch(self, program: int) -> None:
        self._before = self._program if self._started else program
        self._program = program
        self._leads = [0.0] * len(self._leads)
        self._slow_leads = [0.0] * len(self._leads)
        self._hold_left = -1

    def _hold(self, pause: int | None) -> None:
        # A crowd has no label for its pauses. What came before it is the best guess.
        self._pause = self._before if pause is None else pause
        self._hold_left = self._hold_windows

    def _allowed(self, window: Evidence) -> str | None:
        if window.quiet and self._program not in self._table.in_quiet:
            self._switch(self._table.silence)
        return self._table.names[self._program]

    def _resume(self, start: Resumption) -> None:
        """Go on as if any speech had only just stopped, since nobody knows when it did."""
        table = self._table
        if start.program is not None:
            self._switch(table.index_of(start.program))
        elif start.label is not None:
            self._switch(table.usual[start.label])
        else:
            return
        self._started = True
        self._warming_up = _WARM_UP_WINDOWS
        spoken = [
            label
            for label, program in enumerate(table.usual)
            if program == self._program and table.speech[label]
        ]
        if start.label is not None and start.label in spoken:
            self._hold(table.in_pause[start.label])
        elif start.label is not None and spoken and table.usual[start.label] != self._program:
            self._hold(table.usual[start.label])
