import pytest


@pytest.fixture
def one_lane(settings):
    """All subjects share a partition, so that they can get in each other's way."""
    settings.KESTREL_BUS_PARTITIONS = 1
