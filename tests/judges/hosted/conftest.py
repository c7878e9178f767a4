import time

import pytest

from tests.support import planted


@pytest.fixture
def noisy_corpus(write, vendor):
    """Write a corpus with a tenth of its labels wrong, and one judge at the mock vendor. Return its rows."""

    def write_files(rows=30, kind="openai", classes=planted.CLASSES, **settings):
        frame = planted.corpus(rows, flips=0.1)
        write(frame, classes=classes, judges=[vendor.judge(kind, **settings)])
        return frame

    return write_files


@pytest.fixture
def short_sleeps(monkeypatch):
    """The mock vendor ends a batch at once, so the pauses between polls wait for nothing."""
    real_sleep = time.sleep
    monkeypatch.setattr(time, "sleep", lambda seconds: real_sleep(min(seconds, 0.01)))
