import threading
from contextlib import contextmanager

import pytest

import casekit
from casekit.review.server import review_server
from tests.support.browser import Reviewer
from tests.support.page import opened


@pytest.fixture
def serving(browser):
    """Serve the corpus, and give a function that opens a tab on it."""

    @contextmanager
    def serve(reviewer=None):
        tabs = []

        def open_tab(name="Model"):
            tabs.append(Reviewer(browser, address, name))
            return tabs[-1]

        with opened(casekit.load()) as session:
            server, address = review_server(session, 0, reviewer)
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield open_tab
            finally:
                for tab in tabs:
                    tab.page.close()
                server.shutdown()
        assert not [fault for tab in tabs for fault in tab.faults]

    return serve
