"""What the market tells unasked: twice, late and in any order."""

from datetime import date
from decimal import Decimal
from itertools import permutations

import pytest
from django.utils import timezone

from apps.contracts.operations import roll_over_due
from apps.metering.models import Meter, RegisterReading
from apps.metering.operations import enter_register_reading
from apps.metering.queries.hand_readings import ReadingRefused
from apps.metering.schemas import Registers, Source
from apps.switching import queries
from apps.switching.models import MarketNotice
from kestrel.core.periods import midnight
from tests.support.billing import amounts, bill, invoices, send_days
from tests.support.contracts import EAN, add_product, ean_of
from tests.support.switching import asked, tell

pytestmark = pytest.mark.usefixtures("household", "connected")


def ends_on(api):
    return api.get("/contracts/CT-1").json()["to"]


def test_a_loss_is_billed_and_its_withdrawal_credited(api):
    send_days(api, "2026-09-01", "2026-10-06")
    for _twice in range(2):
        assert tell(api, "loss", "2026-10-01")["contract"] == "CT-1"
    assert [each["kind"] for each in invoices(api)] == ["final"]

    tell(api, "loss_withdrawn")
    tell(api, "loss", "2026-10-01")

    assert [each["kind"] for each in invoices(api)] == ["final", "credit_note"]
    assert (ends_on(api), asked(api)) == (None, [])


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_withdrawn_loss_and_a_later_one_end_the_same_in_any_order(api, order):
    notices = [
        ("loss", "2026-11-01", "L-1"),
        ("loss_withdrawn", "2026-11-01", "L-1"),
        ("loss", "2026-12-01", "L-2"),
    ]
    for kind, on, dossier in (notices[each] for each in order):
        tell(api, kind, on, dossier=dossier)

    assert ends_on(api) == "2026-12-01"
    assert not MarketNotice.objects.filter(status="waiting").exists()
    assert not queries.notices_needing_attention().exists()


def test_a_loss_comes_again_with_another_date_and_before_a_change_of_product(api):
    add_product(api, pricing="dual")
    change = {"product": "dual", "from": "2026-12-01"}
    api.post("/contracts/CT-1/change-product", change, expect=201)

    tell(api, "loss", "2026-11-01")
    tell(api, "loss", "2026-11-15")

    assert [each["to"] for each in api.get("/contracts").json()["items"]] == ["2026-11-15"]


def test_a_loss_of_a_strange_connection_is_kept_for_staff(api):
    notice = tell(api, "loss", "2026-11-01", ean=ean_of(9))

    assert (notice["status"], queries.notices_needing_attention().count()) == ("waiting", 1)
    assert "No contract supplies" in notice["outcome"]


def test_agreed_readings_open_and_close_the_bill(api):
    tell(api, "master_data", "2026-09-01", meter="E-7", multiplier=2, expectedYearlyUse=3100)
    tell(api, "reading", "2026-10-01", importNormal=1150, importOffPeak=2050)
    tell(api, "loss", "2026-10-01")
    tell(api, "reading", "2026-09-01", importNormal=1000, importOffPeak=2000)
    api.post("/bill-runs", {"until": "2026-10-06"}, expect=202)
    asked(api)

    [final] = invoices(api)
    assert (final["kind"], Decimal(amounts(final)["supply"])) == ("final", 400 * Decimal("0.25"))
    assert [each.serial for each in Meter.objects.all()] == ["E-7"]
    assert api.get(f"/connections/{EAN}").json()["expectedYearlyUse"] == 3100


def test_another_capacity_does_not_reprice_the_days_before_it(api):
    def fees(capacity, per_day):
        rows = [{"from": "2026-01-01", "perDay": per_day}]
        api.put("/grid-fees", {"gridOperator": "G", "capacity": capacity, "fees": rows}, expect=200)

    fees("3x25A", "1.00")
    api.patch(f"/connections/{EAN}", {"gridOperator": "G", "gridFees": None}, expect=200)
    assert (
        "Enter the grid fees" in tell(api, "master_data", "2026-10-01", capacity="3x35")["outcome"]
    )
    fees("3x35A", "4.00")

    tell(api, "master_data", "2026-10-01", capacity="3x35")

    assert api.get(f"/connections/{EAN}").json()["gridFees"] == [
        {"from": "2026-01-01", "perDay": "1.00"},
        {"from": "2026-10-01", "perDay": "4.00"},
    ]


@pytest.mark.parametrize(
    ("kind", "fields", "says"),
    [
        ("loss", {}, "needs its date"),
        ("loss", {"on": "2026-11-01", "capacity": "G4"}, "has no capacity"),
        ("master_data", {}, "no master data"),
        ("master_data", {"capacity": "G4"}, "not a capacity for electricity"),
        ("reading", {"on": "2026-10-01"}, "no register"),
        ("reading", {"on": "2026-12-01", "import": 5}, "invalid_reading"),
    ],
)
def test_a_wrong_notice_is_refused_with_its_cause(api, kind, fields, says):
    assert says in str(tell(api, kind, expect=422, **fields))
    assert not MarketNotice.objects.exists()


@pytest.mark.parametrize("lost_on", ["2026-09-25", "2026-10-01"])
def test_a_loss_that_comes_after_the_rollover_undoes_it(api, lost_on):
    add_product(api, pricing="dual")
    api.patch("/products/single", {"rollsOverTo": "dual"}, expect=200)
    api.patch("/contracts/CT-1", {"fixedUntil": "2026-10-01"}, expect=200)
    send_days(api, "2026-09-01", "2026-10-06")
    roll_over_due(now=timezone.now())
    bill(api, "2026-10-06")
    asked(api)

    assert tell(api, "loss", lost_on)["status"] == "applied"

    roll_over_due(now=timezone.now())
    assert [each["to"] for each in api.get("/contracts").json()["items"]] == [lost_on]
    assert [each["kind"] for each in invoices(api)] == ["settlement", "credit_note", "final"]


@pytest.mark.parametrize("meters", [("", ""), ("", "E-7"), ("E-7", ""), ("E-7", "E-7")])
@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("other", [1090, 1110])
def test_an_agreed_reading_goes_before_another_of_its_instant(api, meters, is_first, other):
    def upload(day, value):
        reading = {"ean": EAN, "readAt": f"{day}T00:00:00+02:00", "import": value}
        api.post("/register-readings", reading | {"meter": meters[1]})

    upload("2026-09-29", 1070)
    for agreed in (is_first, not is_first):
        if agreed:
            tell(api, "reading", "2026-10-01", meter=meters[0], **{"import": 1100})
        else:
            upload("2026-10-01", other)

    standing = RegisterReading.objects.exclude(status="replaced").order_by("read_at")
    assert [(each.total, each.is_anchor) for each in standing] == [(1070e3, True), (1100e3, True)]


def test_only_staff_and_the_market_correct_an_agreed_reading(api):
    def typed(value, source):
        at = midnight(date(2026, 10, 1))
        reading = Registers(ean=EAN, read_at=at, import_total=Decimal(value))
        enter_register_reading(reading, source=source, now=timezone.now())

    def counted():
        return RegisterReading.objects.get(status="counted").total // 1000

    for value in (1100, 1095):
        tell(api, "reading", "2026-10-01", **{"import": value})
    with pytest.raises(ReadingRefused, match="agreed"):
        typed(1101, Source.CUSTOMER)
    assert counted() == 1095
    typed(1102, Source.STAFF)
    assert counted() == 1102
