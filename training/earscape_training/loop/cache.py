"""Reuse of examples that are costly to make."""

from collections.abc import Callable
from typing import Generic, TypeVar

from numpy.random import Generator

from earscape_training.augment.effects import choose

_T = TypeVar("_T")


class ExampleCache(Generic[_T]):
    """Returns each example that it makes about `uses` times, and keeps the last `size`.

    Mixing a sound and running the teacher on it cost more than learning from it, and each use gets
    another talker and another microphone.
    """

    def __init__(self, make: Callable[[Generator], _T], uses: int, size: int) -> None:
        self._make = make
        self._uses = uses
        self._size = size
        self._kept: list[_T] = []

    def __call__(self, rng: Generator) -> _T:
        """Return a new example, or one made before."""
        if len(self._kept) >= self._uses and rng.random() * self._uses > 1:
            return choose(rng, self._kept)
        self._kept.append(self._make(rng))
        del self._kept[: -self._size]
        return self._kept[-1]
