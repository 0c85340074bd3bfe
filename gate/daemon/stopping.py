"""Ending a service between two steps of its work."""

import signal
import threading
from collections.abc import Iterable


def stop_flag(numbers: Iterable[int] = (signal.SIGTERM, signal.SIGINT)) -> threading.Event:
    """From now on these signals only set it."""
    stopping = threading.Event()
    for number in numbers:
        # The interrupted thread may hold the event's own lock.
        signal.signal(number, lambda *_: threading.Thread(target=stopping.set).start())
    return stopping
