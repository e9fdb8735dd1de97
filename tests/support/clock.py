"""A clock that tests control. SQL is always given Python's time, so it follows too."""

from datetime import datetime

import pytest
import time_machine


class Clock:
    def __init__(self, traveller):
        self._traveller = traveller

    def set(self, instant):
        """Takes an ISO instant with an offset."""
        self._traveller.move_to(datetime.fromisoformat(instant).timestamp())

    def advance(self, duration):
        self._traveller.shift(duration)


@pytest.fixture
def clock():
    """Starts at noon on 6 October 2026, and ticks."""
    start = datetime.fromisoformat("2026-10-06T12:00:00+02:00")
    with time_machine.travel(start.timestamp()) as traveller:
        yield Clock(traveller)
