"""What happened to an event: what caused it, what it caused, and what each subscriber did."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import BooleanField, Q, QuerySet
from django.db.models.expressions import RawSQL

from kestrel.core import sql
from kestrel.events.delivery import bundles
from kestrel.events.messages import Envelope, number_in
from kestrel.events.models import StoredEvent

MOST_EVENTS = 200

# The feed has the index of correlation ids. A range of ids spares the other days' tables.
CORRELATED = """
id = ANY (ARRAY(
    SELECT event.id FROM events_feedentry, LATERAL (
        SELECT id FROM events_storedevent
        WHERE id BETWEEN event_ids[1] AND event_ids[cardinality(event_ids)] AND {} OFFSET 0
    ) event WHERE correlation_ids && %s::text[]
))
"""

FATES = f"""
SELECT e.id, s.name,
       CASE WHEN d.pending THEN 'pending'
            WHEN p.event_id <> e.id THEN 'held'
            WHEN p.retry_at IS NOT NULL THEN 'retrying'
            WHEN p.id IS NOT NULL THEN 'dead'
            WHEN skip.id IS NOT NULL THEN 'skipped'
            WHEN receipt.handled_at IS NOT NULL THEN 'handled' END,
       CASE WHEN p.event_id <> e.id THEN NULL
            ELSE coalesce(p.failed_at, skip.skipped_at, receipt.handled_at) END,
       CASE WHEN p.event_id <> e.id THEN 'behind an earlier event of this subject'
            ELSE coalesce(p.error, skip.skipped_by || ': ' || skip.reason, '') END,
       CASE WHEN p.error <> '' THEN p.id END
FROM events_storedevent e
JOIN events_subscription s ON e.type = ANY (s.types) AND e.id >= s.backfilled_from
CROSS JOIN LATERAL (SELECT {bundles.IS_PENDING} OFFSET 0) d (pending)
LEFT JOIN (events_helddelivery h JOIN events_parkedsubject p ON p.id = h.parked_id)
       ON h.event_id = e.id AND p.lane_id = ANY (s.lane_ids)
LEFT JOIN events_skip skip ON skip.event_number = e.id AND skip.subscriber = s.name
LEFT JOIN LATERAL (
    SELECT handled_at FROM events_receipt
    WHERE NOT d.pending AND p.id IS NULL AND skip.id IS NULL AND subscription_id = s.id
      AND e.id BETWEEN first_event_id AND last_event_id AND e.id = ANY (event_ids)
    ORDER BY last_event_id LIMIT 1
) receipt ON true
WHERE e.id = ANY (%(numbers)s::bigint[]) ORDER BY e.id, s.name
"""


@dataclass(frozen=True)
class Fate:
    subscriber: str
    state: str
    at: datetime | None
    note: str
    failure_id: int | None
    """The failed event that it is, or waits behind."""


@dataclass(frozen=True)
class Entry:
    envelope: Envelope
    depth: int
    fates: list[Fate]


Step = Entry  # its name in the first release


def find_events(text: str) -> QuerySet[StoredEvent]:
    """By subject or event id, or by correlation id as long as they are on the feed."""
    matches = Q(subject=text) | _correlated([text], "correlation_id = %s", text)
    try:
        return StoredEvent.objects.filter(matches | Q(pk=number_in(UUID(text))))
    except ValueError:
        return StoredEvent.objects.filter(matches)


def timeline(events: QuerySet[StoredEvent]) -> list[Entry]:
    """The latest of these events with their causes and effects, each effect under its cause."""
    found = {row.pk: row.envelope for row in events.order_by("-pk")[:MOST_EVENTS]}
    causes = effects = list(found.values())
    while causes:
        numbers = {number_in(each.causation_id) for each in causes if each.causation_id}
        causes = [row.envelope for row in StoredEvent.objects.filter(pk__in=numbers - found.keys())]
        found |= {each.number: each for each in causes}
    while effects and len(found) < 5 * MOST_EVENTS:
        requests, ids = {each.correlation_id for each in effects}, [each.id for each in effects]
        rows = StoredEvent.objects.filter(_correlated(requests, "causation_id = ANY (%s)", ids))
        effects = [row.envelope for row in rows.exclude(pk__in=found).order_by("pk")[:MOST_EVENTS]]
        found |= {each.number: each for each in effects}
    return _arranged(found)


def _correlated(ids: Collection[str], condition: str, value: object) -> Q:
    """Of the events that were published along with these ids, those that meet the condition."""
    return Q(RawSQL(CORRELATED.format(condition), [value, list(ids)], output_field=BooleanField()))


def _arranged(found: dict[int, Envelope]) -> list[Entry]:
    fates = defaultdict(list)
    for number, subscriber, state, *details in sql.run(FATES, numbers=list(found)):
        if state:
            fates[number].append(Fate(subscriber, state, *details))
    effects = defaultdict(list)
    for number in sorted(found):
        cause = found[number].causation_id
        effects[number_in(cause) if cause and number_in(cause) in found else 0].append(number)

    def under(cause: int, depth: int) -> Iterator[Entry]:
        for number in effects[cause]:
            yield Entry(found[number], depth, fates[number])
            yield from under(number, depth + 1)

    return list(under(0, 0))
