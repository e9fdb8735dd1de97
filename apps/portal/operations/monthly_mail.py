"""A mail with last month's usage and cost."""

from datetime import datetime, timedelta
from time import monotonic

from django.db import transaction
from django.utils import timezone

from apps.contracts.models import Customer
from apps.portal.models import MonthlyMail
from apps.portal.queries.monthly import awaiting_mail, monthly_use
from apps.portal.queries.supplies import supplies_of, usage_up_to_annotation
from kestrel.core.periods import DAY, Period
from kestrel.mail.operations import send_template

# How long the mail waits for a month's last readings, before it goes with what there is.
WAITS_FOR_READINGS = timedelta(days=7)
CUSTOMERS_AT_A_TIME = 500
SECONDS_PER_RUN = 60


def send_monthly_mail(*, now: datetime) -> None:
    """To as many as it can in a minute; the next run carries on."""
    today, deadline = timezone.localdate(now), monotonic() + SECONDS_PER_RUN
    month = Period.month_of(today.replace(day=1) - DAY)
    due = awaiting_mail(month)
    if now < month.ends_at + WAITS_FOR_READINGS:
        due = due.alias(up_to=usage_up_to_annotation(today=today)).filter(up_to__gte=month.ends_at)
    after = ""
    while monotonic() < deadline and (some := list(due.filter(pk__gt=after)[:CUSTOMERS_AT_A_TIME])):
        after = some[-1].pk
        for customer in some:
            _mail(customer, month, now)


@transaction.atomic
def _mail(customer: Customer, month: Period, now: datetime) -> None:
    supplies = supplies_of(customer.pk, today=timezone.localdate(now))
    uses = [monthly_use(supply, month) for supply in supplies if any(supply.days_in(month))]
    if any(use.row.point.has_figures for use in uses):
        send_template(
            "monthly_use",
            key=f"monthly_use:{customer.pk}:{month.start}",
            personal=True,
            customer=customer,
            context={"month": month, "uses": uses},
        )
    MonthlyMail.objects.update_or_create(customer=customer, defaults={"done_until": month.end})
