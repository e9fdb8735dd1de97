"""A customer who has everything, so that every page of the portal has something to show."""

from django.urls import reverse
from django.utils import timezone

from apps.billing.documents.queries import draw_sections
from apps.billing.market.operations import store_prices
from apps.metering.queries import QUARTER
from apps.portal.models import Agreement
from apps.portal.urls import open_to_all, urlpatterns
from tests.support.billing import add_supplier, bill, invoices
from tests.support.bus import drain
from tests.support.contracts import EAN, add_connection, add_household, address, ean_of
from tests.support.metering import days, upload_flat


def add_world(api, *, text="Sample", since="2026-10-01"):
    """`text` goes in every name. Returns the values that the pages' addresses take."""
    add_supplier(api, name=f"{text} Energy")
    add_household(
        api,
        customer={"name": f"{text} Customer"},
        connection={"address": address(f"{text}straat"), "gridOperator": text},
        product={"pricing": "dynamic", "name": f"{text} product"},
        from_=since,
        instalment="50.00",
    )
    mix = {"year": 2025, "solar": "60", "gas": "40", "co2": "150", "radioactiveWaste": "0"}
    api.post("/fuel-mixes", [mix, mix | {"product": "dynamic"}], expect=201)
    period = days("2026-10-01", "2026-10-07")
    count = (period.ends_at - period.starts_at) // QUARTER
    prices = {period.starts_at + QUARTER * slot: 60 + slot % 96 for slot in range(count)}
    store_prices(prices, source="test", now=timezone.now())
    upload_flat(api, "2026-10-01", "2026-10-06", 0.123)
    upload_flat(api, "2026-10-01", "2026-10-06", 0.05, direction="export")
    bill(api, since)
    drain("portal.summaries")
    add_connection(api, ean=ean_of(9), address=address(f"{text}weg", "3"))
    dates = {"moveOutOn": "2026-12-01", "moveInOn": "2026-12-01"}
    move = api.post("/moves", {"contract": "CT-1", "newEan": ean_of(9), **dates}, expect=202).json()
    number = invoices(api)[-1]["number"]
    pdf = draw_sections("Contract", [], footer="CT-1")
    agreement = Agreement.objects.create(customer_id="C-1", pdf=pdf, created_at=timezone.now())
    agreement.contracts.add("CT-1")
    return {
        "agreement": agreement.pk,
        "ean": EAN,
        "number": number,
        "place": 1,
        "id": move["id"],
        "customer_id": "C-1",
    }


def private_paths(values):
    """Every route behind the login, with whether it names something of this customer's."""
    return {
        reverse(f"portal:{route.name}", kwargs={name: values[name] for name in names}): bool(names)
        for route in urlpatterns
        if route not in open_to_all
        for names in [route.pattern.converters]
    }


def customer_paths(values):
    views = [f"?view={view}&unit=eur" for view in ("day", "week", "month", "year", "years")]
    paths = [path for path in private_paths(values) if not path.startswith("/view-as/")]
    return paths + [f"/usage/{EAN}/{view}" for view in views]
