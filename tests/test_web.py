"""How long a download waits before it tries again."""

from casekit import web


def test_retry_after_is_read_as_seconds_or_a_date():
    assert web.backoff(0, {"Retry-After": "7"}) == 7
    assert web.backoff(0, {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}) == 0
    assert 0 < web.backoff(0, {"Retry-After": "soon"}) < 1
