"""Running a network beside other work. LiteRT lets go of Python's lock while it runs."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

T = TypeVar("T")


class HelperThread:
    """One for each network, which then never runs twice at once."""

    def __init__(self) -> None:
        """With one core there is no thread, and work is done when its result is first wanted."""
        several = len(os.sched_getaffinity(0)) > 1
        self._thread = ThreadPoolExecutor(1, "network") if several else None

    def begin(self, work: Callable[[], T]) -> Callable[[], T]:
        """What it returns waits for the result."""
        return self._thread.submit(work).result if self._thread else cache(work)
