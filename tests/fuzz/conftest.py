import logging
import socket
import traceback

import pytest


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """Generated input may look like an address. PostgreSQL's client does not pass through here."""

    def refuse(*arguments, **options):
        pytest.fail(f"Kestrel tried to reach {arguments}.")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)


class Crashes(logging.Handler):
    """Keeps the first input for each line of code that failed, so one run shows them all."""

    def __init__(self):
        super().__init__(logging.ERROR)
        self.found = {}
        self._error = None

    def emit(self, record):
        if record.exc_info:
            self._error = record.exc_info[1]

    def check(self, response, *, given):
        status, error, self._error = response.status_code, self._error, None
        is_problem = "application/problem+json" in response.headers.get("content-type", "")
        if status >= 500 or (status >= 400 and not is_problem):
            self.add(error or AssertionError(f"The answer was {status}."), given=given)

    def add(self, error, *, given):
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if "site-packages" not in frame.filename][-3:]
        place = "".join(traceback.format_list(ours))
        self.found.setdefault(place or given, f"{given}\n{place}{error!r:.300}")

    def assert_none(self):
        if self.found:
            pytest.fail("\n\n".join(self.found.values()), pytrace=False)


@pytest.fixture
def crashes(settings):
    settings.KESTREL_REQUESTS_PER_MINUTE = 0
    crashes = Crashes()
    logging.root.addHandler(crashes)
    yield crashes
    logging.root.removeHandler(crashes)
