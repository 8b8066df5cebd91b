"""Stopping work that nobody is waiting for any more."""

from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextvars import ContextVar
from threading import Event
from typing import TypeVar

_T = TypeVar("_T")

abandoned: ContextVar[Event | None] = ContextVar("abandoned", default=None)
"""Set by whoever runs a task on another thread."""


def until_cancelled(items: Iterable[_T]) -> Iterator[_T]:
    """Pass items on, but raise as soon as the present task has been abandoned."""
    signal = abandoned.get()
    for item in items:
        if signal and signal.is_set():
            raise CancelledError
        yield item
