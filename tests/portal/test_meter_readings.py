"""A household that reads its meter by hand: 12,000 on 1 September, and today is 6 October."""

from datetime import timedelta
from decimal import Decimal
from importlib import import_module

import pytest
from django.db import connection
from django.utils import timezone

from apps.metering import queries as metering
from apps.metering.models import CustomerReading
from apps.metering.operations import store_register_readings
from apps.metering.schemas import Registers, Source
from apps.portal.operations import enter_reading
from apps.portal.operations.readings import ReadingRefused
from kestrel.backoffice.audit import CHECKS
from kestrel.mail.models import Mail
from tests.support.billing import add_supplier, bill, invoices
from tests.support.bus import drain
from tests.support.contracts import EAN, add_contract, add_customer, add_household
from tests.support.forms import OpenForm
from tests.support.metering import findings, registers, stored, upload_registers
from tests.support.portal import logged_in, text_of
from tests.support.staff import staff_client

PAGE = f"/account/reading/{EAN}/"
QUEUE = "/admin/metering/customerreading"


@pytest.fixture
def client(api):
    add_household(api, from_="2026-09-01", invoicing="monthly")
    return logged_in()


@pytest.fixture
def opened(api, client):
    upload_registers(api, registers("2026-09-01", 12000))


def checked(client, **typed):
    return OpenForm(client, PAGE).comes_back(**typed)


def send(client, **typed):
    form = checked(client, **typed)
    answer = form.agree() if "_agreed" in form.form.inputs else form.send()
    assert answer.status_code == 302, text_of(answer)


def used():
    return stored("2026-09-01", "2026-10-07").values.sum() / 1000


def decide(verdict, sent=None):
    sent = sent or metering.waiting_readings().get()
    return OpenForm(staff_client("Metering"), f"{QUEUE}/{sent.pk}/do/{verdict}/")


def test_a_reading_shows_its_use_and_euros_before_it_counts_and_is_billed_so(api, client, opened):
    add_supplier(api)
    form = checked(client, import_normal="12200", read_on="2026-10-01")

    assert "200 kWh used from 1 September 2026 to 1 October 2026" in form.text
    assert ("_agreed" in form.form.inputs, used()) == (False, 0)
    assert form.send().status_code == 302
    bill(api, "2026-10-01")
    [invoice] = invoices(api)
    lines = invoice["lines"]
    per_kwh = [Decimal(each["amount"]) for each in lines if Decimal(each["quantity"]) == 200]
    shown = Decimal(form.text.split("That costs about €")[1].split()[0])
    assert abs(shown - sum(per_kwh) * Decimal("1.21")) < Decimal("0.02")


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"import_normal": "124500"}, "more than this connection can carry"),
        ({"import_normal": "999999999"}, "more than this connection can carry"),
        ({"import_normal": "11999"}, "lower than the last reading: 12,000 on 1 September 2026"),
        ({"import_normal": "12_450"}, "Enter a number"),
        ({"import_normal": "12200", "read_on": "2026-10-07"}, "not in the future"),
        ({"import_normal": "12200", "read_on": "2026-08-31"}, "a day of your contract"),
        ({"import_normal": "12200", "read_on": "0026-10-01"}, "over a year ago"),
    ],
)
def test_an_impossible_reading_is_refused(client, opened, typed, cause):
    assert cause in text_of(client.post(PAGE, typed))
    assert used() == 0


def test_a_refusal_is_in_the_customers_language(api, opened):
    dutch = logged_in(**{"accept-language": "nl"})

    said = text_of(dutch.post(PAGE, {"import_normal": "11999"}))

    assert "De stand is lager dan de vorige stand: 12.000 op 1 september 2026" in said


@pytest.mark.parametrize(("value", "remark"), [(12800, "more than"), (12001, "much less than")])
def test_an_unusual_reading_counts_only_after_a_yes(client, opened, value, remark):
    form = checked(client, import_normal=value)

    assert f"That is {remark} we expect" in form.text
    assert (form.send().status_code, used()) == (200, 0)
    assert (form.agree().status_code, used()) == (302, value - 12000)


def test_a_customers_own_past_is_the_measure(api):
    add_household(api)
    upload_registers(api, registers("2026-01-01", 0), registers("2026-09-01", 8000))

    assert "we expect" not in checked(logged_in(), import_normal="9100").text


def test_a_doubtful_reading_is_not_billed_until_staff_accept_it(api, client, opened):
    add_supplier(api)
    send(client, import_normal="21450", read_on="2026-10-01")

    bill(api, "2026-10-01")
    assert (used(), invoices(api)) == (0, [])
    assert "we are checking it" in text_of(client.get(PAGE))
    assert "Meter readings to check" in staff_client("Metering").get("/admin/").text

    form = decide("accept")
    assert "9,450 kWh used" in form.text
    assert "That costs about €" in form.text
    form.send()
    bill(api, "2026-10-01")
    assert (used(), len(invoices(api))) == (9450, 1)


def test_a_rejected_reading_never_counts_and_the_customer_is_asked_again(client, opened):
    send(client, import_normal="21450")
    sent = metering.waiting_readings().get()
    late = decide("accept")

    decide("reject").send()

    assert (late.send().status_code, used()) == (200, 0)
    assert PAGE in Mail.objects.get(key=f"reading_rejected:{sent.pk}").body


def test_the_right_figure_replaces_a_wrong_one_also_after_it_was_billed(api, client, opened):
    add_supplier(api)
    send(client, import_normal="12800", read_on="2026-10-01")
    bill(api, "2026-10-01")

    assert "tick the box to replace it" in checked(client, import_normal="12250").text
    send(client, import_normal="12250", replaces_last="on")
    bill(api, "2026-10-01")

    first, correction = invoices(api)
    assert (used(), findings(api)) == (250, [])
    assert -Decimal(first["total"]) < Decimal(correction["total"]) < -200
    drain()
    assert not [fault for check in CHECKS.values() for fault in check()]


@pytest.mark.parametrize("wrong", ["12300", "21450"])
def test_a_second_reading_of_one_day_replaces_the_first(client, opened, wrong):
    send(client, import_normal=wrong)
    send(client, import_normal="12200")

    assert used() == 200
    assert [each.status for each in CustomerReading.objects.order_by("pk")] == [
        "replaced",
        "counted",
    ]


@pytest.mark.parametrize(
    ("before", "typed", "is_refused"),
    [((8000, 5000), (5200, 8250), True), ((5000, 5110), (5220, 5115), False)],
)
def test_swapped_registers_are_pointed_out(api, client, before, typed, is_refused):
    upload_registers(api, registers("2026-09-01", importNormal=before[0], importOffPeak=before[1]))

    form = checked(client, import_normal=typed[0], import_off_peak=typed[1])

    assert "Did you swap them?" in form.text
    assert ("_agreed" not in form.form.inputs, used()) == (is_refused, 0)
    send(client, import_normal=typed[1], import_off_peak=typed[0])
    assert (used(), findings(api)) == (sum(typed) - sum(before), [])


def test_every_register_that_the_meter_has_is_asked_for(api, client):
    upload_registers(api, registers("2026-09-01", importNormal=1, importOffPeak=1, export=1))

    form = client.post(PAGE, {"import_normal": "200"}).context["form"]

    assert form.errors.keys() == {"import_off_peak", "export_normal"}


def test_a_reading_between_two_others_has_to_fit_both(api, client, opened):
    upload_registers(api, registers("2026-10-05", 12230))

    said = checked(client, import_normal="12240", read_on="2026-09-20").text

    assert "higher than a later reading: 12,230 on 5 October 2026" in said


def test_a_rollover_and_a_multiplier_are_understood(api, client):
    upload_registers(api, registers("2026-09-01", 99990, multiplier=10, digits=5))

    assert "more digits" in checked(client, import_normal="100012").text
    assert "220 kWh used" in checked(client, import_normal="12").text


def test_two_occupants_share_a_midnight_and_see_nothing_of_each_other(api):
    add_household(api, from_="2026-09-01", to="2026-10-01")
    add_customer(api, id="C-2", email="c2@example.com")
    add_contract(api, id="CT-2", customer="C-2", from_="2026-10-01")
    upload_registers(api, registers("2026-09-01", 12000))
    leaver, newcomer = logged_in(), logged_in("C-2")

    said = checked(newcomer, import_normal="12200", read_on="2026-10-01").text
    assert "That means" not in said
    assert "12,000" not in checked(newcomer, import_normal="11000").text
    send(leaver, import_normal="12200")
    send(newcomer, import_normal="12200", read_on="2026-10-01")
    assert not metering.waiting_readings()

    send(newcomer, import_normal="12260", read_on="2026-10-01")
    assert used() == 200
    decide("accept").send()
    assert used() == 260
    assert "1 October 2026: replaced" in text_of(leaver.get(PAGE))


def test_a_program_that_enters_a_reading_gets_the_same_checks(client, opened):
    with pytest.raises(ReadingRefused):
        enter_reading(EAN, {"import_total": Decimal(124500)}, now=timezone.now())

    enter_reading(EAN, {"import_total": Decimal(12200)}, now=timezone.now())

    assert used() == 200


def test_a_reading_that_an_earlier_release_took_can_be_replaced(api, client):
    upload_registers(api, registers("2026-09-01", importNormal=8000, importOffPeak=5000))
    at = timezone.now() - timedelta(days=2)
    swapped = Registers(
        ean=EAN, meter="M-1", read_at=at, import_normal=Decimal(5100), import_off_peak=Decimal(8150)
    )
    store_register_readings([swapped], source=Source.CUSTOMER, now=at)
    assert findings(api) == ["falling_register"]
    with connection.cursor() as cursor:
        cursor.execute(
            import_module("apps.metering.migrations.0004_readings_sent_so_far").SENT_SO_FAR
        )
    assert CustomerReading.objects.get().values == {"import_normal": 5100, "import_off_peak": 8150}

    send(client, import_normal=8150, import_off_peak=5100, replaces_last="on")

    assert (used(), findings(api)) == (250, [])
