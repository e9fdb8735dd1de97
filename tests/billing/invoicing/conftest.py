import pytest

from tests.support.billing import add_supplier
from tests.support.contracts import add_household


@pytest.fixture
def api(api):
    add_supplier(api)
    return api


@pytest.fixture
def monthly(api):
    """CT-1, billed monthly from 1 June 2026 at 0.25 a kWh."""
    return add_household(api, invoicing="monthly", from_="2026-06-01")
