import pytest

from tests.support.billing import add_supplier, bill, send_days
from tests.support.bus import drain
from tests.support.contracts import add_household, address

NAME = "Zoë <script>alert(1)</script> Sample"


@pytest.fixture
def billed(api):
    """C-1 has September's invoice. Their neighbour C-2 has no readings, and so is held."""
    add_supplier(api)
    terms = {"from_": "2026-09-01", "invoicing": "monthly"}
    household = add_household(api, customer={"name": NAME}, **terms)
    neighbour = {"name": "B. Neighbour", "iban": ..., "mandateSignedOn": ...}
    add_household(api, 2, customer=neighbour, connection={"address": address(number="1")}, **terms)
    send_days(api, "2026-08-30", "2026-10-03")
    bill(api, "2026-10-01")
    drain()
    return household
