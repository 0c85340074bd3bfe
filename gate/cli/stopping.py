"""Ending a service between two steps of its work."""

import signal
import threading


def stop_flag() -> threading.Event:
    """From now on SIGTERM and Ctrl-C only set it."""
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # The interrupted thread may hold the event's own lock.
        signal.signal(number, lambda *_: threading.Thread(target=stopping.set).start())
    return stopping
