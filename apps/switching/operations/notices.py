"""What the market tells unasked. Each is stored once, and applied as soon as it can be."""

import hashlib
import json
import zlib
from collections.abc import Callable, Collection
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from apps.switching.models import MarketNotice
from apps.switching.schemas import MarketNoticeIn
from kestrel.core import sql
from kestrel.core.refusals import Conflict, Refusal

from . import connections, losses

Kind, Status = MarketNotice.Kind, MarketNotice.Status

# Each sets the notice's outcome, and its status unless it has to wait.
APPLY: dict[str, Callable[[MarketNotice, datetime], None]] = {
    Kind.LOSS: losses.apply_loss,
    Kind.LOSS_WITHDRAWN: losses.apply_withdrawal,
    Kind.MASTER_DATA: connections.apply_master_data,
    Kind.READING: connections.apply_reading,
}


@transaction.atomic
def receive_notice(form: MarketNoticeIn, *, now: datetime) -> MarketNotice:
    """One that is wrong in itself is refused. One that does not fit yet is kept, and waits."""
    lock_connections([form.ean])
    told = json.dumps([form.kind, form.ean, form.dossier, str(form.on), form.content])
    notice, is_new = MarketNotice.objects.get_or_create(
        fingerprint=hashlib.sha256(told.encode()).hexdigest(),
        defaults={
            "kind": form.kind,
            "ean": form.ean,
            "dossier": form.dossier,
            "on": form.on or timezone.localdate(form.read_at or now),
            "content": form.content,
            "received_at": now,
        },
    )
    if is_new or notice.status == Status.WAITING:
        _apply(notice, now=now)
        if notice.kind == Kind.LOSS_WITHDRAWN:  # A later loss may have waited behind it.
            take_up_notices([form.ean], now=now)
    return notice


@transaction.atomic
def take_up_notices(eans: Collection[str], *, now: datetime) -> None:
    """Tries those that wait again."""
    waiting = MarketNotice.objects.filter(status=Status.WAITING).order_by("on", "pk")
    eans = set(waiting.filter(ean__in=eans).values_list("ean", flat=True))
    lock_connections(eans)
    for notice in waiting.filter(ean__in=eans):
        notice.refresh_from_db()
        if notice.status == Status.WAITING:
            _apply(notice, now=now, held_by=Refusal)


@transaction.atomic
def mark_notice_seen(notice_id: int) -> None:
    """One that still waits is not tried again."""
    notice = MarketNotice.objects.filter(pk=notice_id)
    notice.filter(status=Status.WAITING).update(status=Status.SET_ASIDE)
    notice.update(needs_attention=False)


def lock_connections(eans: Collection[str]) -> None:
    """Also of those that Kestrel does not know yet. It comes before a saga's lock."""
    for number in sorted({zlib.crc32(ean.encode()) >> 1 for ean in eans if ean}):
        sql.lock(sql.Lock.MARKET_CONNECTION, number)


def _apply(notice: MarketNotice, *, now: datetime, held_by: type[Refusal] = Conflict) -> None:
    try:
        with transaction.atomic():
            notice.needs_attention = False
            APPLY[notice.kind](notice, now)
    except held_by as refusal:
        notice.refresh_from_db()
        notice.outcome, notice.needs_attention = str(refusal), True
    notice.save()
