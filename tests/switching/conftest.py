import pytest

from tests.support.billing import add_supplier
from tests.support.contracts import add_household


@pytest.fixture
def household(api):
    add_supplier(api)
    add_household(api, customer={"language": "en"}, from_="2026-09-01", invoicing="monthly")


@pytest.fixture
def connected(settings):
    """A program takes the requests to the market."""
    settings.KESTREL_MARKET_GATEWAY = "api"
