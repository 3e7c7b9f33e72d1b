import pytest

from foveate.ui.review.launch import open_review
from foveate.ui.review.review_window import ReviewWindow

TIMEOUT_MS = 60_000


@pytest.fixture
def wait_for_results(qtbot):
    return lambda page: qtbot.waitUntil(lambda: page.is_up_to_date, timeout=TIMEOUT_MS)


@pytest.fixture
def open_page(qtbot, themed_app):
    """Open a review, and return its page as soon as that exists."""

    def open_review_page(path):
        window = open_review(path)
        qtbot.waitUntil(lambda: window.page is not None, timeout=TIMEOUT_MS)
        return window.page

    yield open_review_page
    for window in list(ReviewWindow.open_windows):
        window.close()
