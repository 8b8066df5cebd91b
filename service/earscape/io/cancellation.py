"""Stop work that nobody is waiting for any more."""

from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextvars import ContextVar
from threading import Event
from typing import TypeVar

_T = TypeVar("_T")

abandoned: ContextVar[Event | None] = ContextVar("abandoned", default=None)
"""Whoever runs a request on another thread puts an event here, and sets it to stop the work."""


def until_cancelled(items: Iterable[_T]) -> Iterator[_T]:
    """Pass items on.

    Raises:
        CancelledError: The present request has been abandoned.
    """
    signal = abandoned.get()
    for item in items:
        if signal and signal.is_set():
            raise CancelledError
        yield item
