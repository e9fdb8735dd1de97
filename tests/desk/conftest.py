import pytest

from tests.support.contracts import add_household
from tests.support.ledger import book


@pytest.fixture
def late(api, bank):
    """C-1 has no mandate, and should have paid on 15 September."""
    customer = {"language": "en", "mandateSignedOn": ..., "phone": "06 12345678"}
    add_household(api, customer=customer, from_="2026-08-01", invoicing="monthly")
    book("N-1001", "300.00", on="2026-09-01")
