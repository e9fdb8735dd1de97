"""What the demo's staff have done lately, so that each of their lists has something to show."""

import io
from datetime import date, datetime, timedelta
from decimal import Decimal

from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from apps.billing import operations as billing
from apps.billing.collection import operations as collection
from apps.billing.ledger import operations as ledger
from apps.billing.queries import preview
from apps.contracts.models import Contract, Customer
from apps.metering import operations as metering
from apps.metering.files import operations as meter_files
from apps.metering.models import Point
from apps.metering.queries import Direction
from kestrel.backoffice.comparison.operations import compare
from kestrel.backoffice.takeover.operations import take_over
from kestrel.core.periods import DAY, Period, add_months, midnight
from kestrel.core.uploads import Upload
from kestrel.demo.households import EDITED, IN_A_PLAN, READ_BY_HAND, STAYS
from kestrel.demo.logins import STAFF


@transaction.atomic
def do_the_rounds(*, now: datetime) -> None:
    today = timezone.localdate(now)
    _take_over(since=add_months(today.replace(day=20), -1), now=now)
    collection.approve_refunds([READ_BY_HAND.customer], on=today, approved_by=STAFF, now=now)
    collection.agree_plan(IN_A_PLAN.customer, terms=4, first_due_on=today + 21 * DAY, today=today)
    _hold_reminders(today=today)
    _edit_a_reading(now=now)
    _compare_bills(month=add_months(today.replace(day=1), -1), now=now)
    list(billing.work_on(billing.start_bill_run(until=today, now=now, started_by=STAFF)))
    ledger.close_month(add_months(today, -3), now=now)


def _table(name: str, *rows: str) -> Upload:
    return Upload(name, io.BytesIO("\n".join(rows).encode()))


def _take_over(*, since: date, now: datetime) -> None:
    """One has left with a debt. The other's grid operator has no fees here, so its bill is held."""
    meter, customer = READ_BY_HAND.electricity, READ_BY_HAND.customer
    starts_on = add_months(since, -12)
    people = [
        f"{each.customer},Demo {each.bird},{each.email},en,{each.iban}"
        for each in (READ_BY_HAND, IN_A_PLAN)
    ]
    book = [
        _table("customers.csv", "customer,name,email,language,iban", *people),
        _table(
            "connections.csv",
            "ean,commodity,street,number,postcode,city,capacity,grid_operator",
            f"{meter.ean},electricity,Polderweg,1,1141 AA,Monnickendam,3x25A,Polder Grid",
        ),
        _table(
            "contracts.csv",
            "contract,customer,ean,product,from,invoicing,taken_over_on,settled_until",
            f"{meter.contract},{customer},{meter.ean},single,{starts_on},monthly,{since},{since}",
        ),
        _table("readings.csv", "ean,read_at,import", f"{meter.ean},{since},10000"),
        _table(
            "open-items.csv",
            "customer,reference,amount,due_on",
            f"{customer},OLD-1,-45.00,{since}",
            f"{IN_A_PLAN.customer},OLD-2,240.00,{since}",
        ),
    ]
    take_over(book, dry_run=False, now=now)
    reading = f"{meter.ean},{since + 2 * DAY},10014"
    meter_files.import_file(_table("meter-reader.csv", "ean,read_at,import", reading), now=now)
    mistyped = {"import_total": Decimal(12_020)}
    contract = Contract.objects.get(pk=meter.contract)
    metering.submit_reading(contract, mistyped, read_on=timezone.localdate(now), now=now)


def _hold_reminders(*, today: date) -> None:
    reason = "Until their complaint is answered"
    collection.place_hold(STAYS.customer, reason=reason, today=today)
    staff, customer = User.objects.get(username=STAFF), Customer.objects.filter(pk=STAYS.customer)
    LogEntry.objects.log_actions(staff.pk, customer, CHANGE, f"Hold or dispute: {reason}")


def _edit_a_reading(*, now: datetime) -> None:
    metering.edit_readings(
        Point.objects.get(ean=EDITED.electricity.ean),
        direction=Direction.IMPORT,
        starts_at=midnight(timezone.localdate(now) - DAY) + timedelta(hours=10),
        amounts=[Decimal(0)] * 2,
        decision=metering.Decision(by=STAFF, reason="The fitter had the power off", at=now),
    )


def _compare_bills(*, month: date, now: datetime) -> None:
    """The other system agrees on one of two."""
    days = Period(month, add_months(month, 1))
    rows = [
        f"{each.pk},{days.start},{days.end},{preview(each, days).total + euros_more}"
        for euros_more, each in enumerate(Contract.objects.filter(customer=EDITED.customer))
    ]
    compare(_table("old-bills.csv", "contract,from,to,total", *rows), now=now)
