import pytest

from kestrel.celery import app


@pytest.fixture
def one_partition(settings):
    """All subjects share a partition, so that they can get in each other's way."""
    settings.KESTREL_BUS_PARTITIONS = 1


@pytest.fixture
def own_workers(monkeypatch):
    """For a test that runs Celery's tasks in its own threads. A watchdog could end pytest."""
    app.finalize()
    monkeypatch.setattr("kestrel.events.delivery.crashes.start_watchdog", lambda: None)
