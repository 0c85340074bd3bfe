import os
import threading

import pytest

from gate.networks.helper import HelperThread


@pytest.fixture(params=[1, 4])
def cores(request, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(request.param)))
    return request.param


def test_work_is_done_once_and_on_another_thread_only_if_there_is_a_core_for_it(cores):
    threads = []
    result = HelperThread().begin(lambda: threads.append(threading.current_thread()) or 7)
    assert (result(), result()) == (7, 7)
    assert [each is threading.current_thread() for each in threads] == [cores == 1]


def test_a_failure_reaches_whoever_asks_for_the_result(cores):
    result = HelperThread().begin(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        result()
