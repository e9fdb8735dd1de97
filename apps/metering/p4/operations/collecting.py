"""Taking results from the hub. Each is committed as it came, before anything looks into it."""

import gzip
import io
from datetime import datetime
from hashlib import sha256

from django.db import transaction
from django.db.models import F

from apps.metering.files.operations.importing import import_p4_result
from apps.metering.p4 import hub
from apps.metering.p4.documents import HubFault
from apps.metering.p4.models import Result
from kestrel.core.refusals import Refusal
from kestrel.core.uploads import Upload

MOST_ATTEMPTS = 3


def collect_result(*, now: datetime) -> bool:
    """Returns whether it had anything new, in which case the hub may have more."""
    body = hub.collect(now=now)
    return bool(body) and take_result(body, now=now)


def take_result(body: bytes, *, now: datetime) -> bool:
    """Keeps it, and then reads it. Returns whether it had anything new."""
    with transaction.atomic(durable=True):
        result, is_new = Result.objects.get_or_create(
            sha256=sha256(body).hexdigest(),
            defaults={"packed": gzip.compress(body, 1), "collected_at": now},
        )
    if b"P4MeteringPoint" not in body:
        try:
            hub.checked(body)
        except HubFault:  # sent as a success; nothing in it is worth keeping
            result.delete()
            raise
    return is_new and read_result(result, now=now)


def read_waiting_results(*, now: datetime) -> None:
    """Those whose reading was cut short."""
    waiting = Result.objects.filter(read_at=None, error="")
    waiting.filter(attempts__gte=MOST_ATTEMPTS).update(
        error=f"Reading it was cut short {MOST_ATTEMPTS} times. The log may say why."
    )
    for result in waiting.defer("packed").order_by("id"):
        read_result(result, now=now)


def read_result(result: Result, *, now: datetime) -> bool:
    """Its readings count as of its collection, so reading it again undoes no later correction.

    Returns whether it had any metering point. One that turns out empty is not kept.
    """
    row = Result.objects.filter(pk=result.pk)
    row.update(attempts=F("attempts") + 1)
    try:
        upload = Upload(str(result), io.BytesIO(gzip.decompress(result.packed)))
        report = import_p4_result(upload, collected_at=result.collected_at, now=now)
    except Refusal as refusal:
        row.update(error=str(refusal))
        return False
    if report.is_empty:
        row.delete()
        return False
    summary = {name: value for name, value in report.summary.items() if name != "layout"}
    row.update(**summary, read_at=now, error="", attempts=0)
    return True


def give_up_result(result: Result, *, now: datetime) -> None:
    Result.objects.filter(pk=result.pk, read_at=None).update(read_at=now)
