from collections.abc import Sequence
from datetime import date, datetime

from django.conf import settings
from django.db.models import QuerySet

from apps.contracts.models import Consent, Contract, Product, pricings_that_need_intervals
from apps.metering.p4.models import Question, Result, Trouble
from kestrel.core.sql import run

# Whether `question` may be asked. A midnight's registers also close the contract that ends there.
# Consent reaches back to the day on which it was given, and over a contract that is priced by time.
MAY_ASK = f"""
    EXISTS (
        SELECT FROM {Contract._meta.db_table} AS contract
        JOIN {Product._meta.db_table} AS product ON product.code = product_id
        LEFT JOIN {Consent._meta.db_table} AS consent
            ON consent.customer_id = contract.customer_id AND withdrawn_at IS NULL
        WHERE connection_id = question.ean AND status = 'signed' AND starts_on <= question.day
            AND coalesce(question.day < ends_on + (question.reason = 'DAY')::int, true)
            AND (
                question.reason = 'DAY'
                OR given_at IS NOT NULL AND pricing = ANY(%(by_time)s)
                OR (given_at AT TIME ZONE '{settings.TIME_ZONE}')::date <= question.day
            )
    )
"""


def is_set_up() -> bool:
    return bool(settings.KESTREL_P4_URL)


def open_questions() -> QuerySet[Question]:
    return Question.objects.filter(due_at__isnull=False)


def present_trouble() -> QuerySet[Trouble]:
    return Trouble.objects.filter(ended_at=None)


def last_collected_at() -> datetime | None:
    """Of a result that had something in it."""
    read = Result.objects.exclude(counts="").order_by("-id")
    return read.values_list("collected_at", flat=True).first()


def with_consent(days: Sequence[tuple[str, date | None]]) -> set[tuple[str, date]]:
    """Those of these EANs' days whose intervals the customer allows to be fetched."""
    return set(
        run(
            f"""
            SELECT ean, day FROM (
                SELECT *, 'INT' AS reason
                FROM unnest(%(eans)s::text[], %(days)s::date[]) AS given (ean, day)
            ) AS question WHERE {MAY_ASK}
            """,
            by_time=pricings_that_need_intervals(),
            eans=[ean for ean, _ in days],
            days=[day for _, day in days],
        )
    )
