"""Telling a CloudEvent that is new from one that is sent again."""

from collections.abc import Sequence
from datetime import datetime
from hashlib import blake2b

from django.db import connection
from django.db.transaction import TransactionManagementError

from kestrel.core import sql

# Sorted, so that two requests with the same events wait for each other and never deadlock.
REMEMBER = """
WITH new AS (
    INSERT INTO events_seencloudevent (digest, seen_at)
    SELECT encode(digest, 'hex')::uuid, %(now)s FROM unnest(%(digests)b::bytea[]) digest ORDER BY 1
    ON CONFLICT DO NOTHING RETURNING digest
), counted AS (
    INSERT INTO events_tally (name, labels, value)
    SELECT 'inbound_cloudevents', ARRAY['new'], count(*) FROM new UNION ALL
    SELECT 'inbound_cloudevents', ARRAY['duplicate'], cardinality(%(digests)b::bytea[]) - count(*)
    FROM new
)
SELECT uuid_send(digest) FROM new
"""


def first_sightings(events: Sequence[tuple[str, str]], *, now: datetime) -> list[bool]:
    """For each (source, id): whether it is new. From here on it is not, even within this call.

    Call it in the transaction that applies the events, before taking other locks, and leave out
    the events that are rejected, so that their sender can mend them and try again.
    """
    if not connection.in_atomic_block:
        raise TransactionManagementError("Note an event inside the transaction that applies it.")
    if not events:
        return []
    digests = [blake2b(ascii(tuple(each)).encode(), digest_size=16).digest() for each in events]
    new = {digest: True for (digest,) in sql.run(REMEMBER, digests=digests, now=now)}
    return [new.pop(digest, False) for digest in digests]
