"""Loading the events of a batch. Events never change, so a process keeps the latest that it has
published or read, and its subscribers share those.
"""

from collections.abc import Sequence
from itertools import starmap
from operator import attrgetter
from typing import Any

from kestrel.core import sql
from kestrel.events.messages import COLUMNS, Envelope

# Of each of two generations. That is 30,000 streamed readings, more than a second's uploads.
MOST_BYTES = 16_000_000
BYTES_BESIDE_DATA = 400

READ = f"SELECT {COLUMNS} FROM events_storedevent WHERE id = ANY (%(numbers)s::bigint[])"

_newer: dict[int, Envelope] = {}
_older: dict[int, Envelope] = {}
_bytes = 0


def keep(envelopes: Sequence[Envelope]) -> None:
    """It takes no lock: threads that cross can only make it forget an event, which is then read."""
    global _newer, _older, _bytes
    size = sum([len(each.data) for each in envelopes]) + BYTES_BESIDE_DATA * len(envelopes)
    if size > MOST_BYTES:
        return
    if _bytes + size > MOST_BYTES:
        _newer, _older, _bytes = {}, _newer, 0
    _bytes += size
    _newer.update({each.number: each for each in envelopes})


def load(wanted: Sequence[tuple[Any, ...]]) -> list[Envelope]:
    """Takes lists of numbers, each with the time of its publishing, and gives the events in order.

    The time must match too, since a restored database hands numbers out again.
    """
    found, missing = [], []
    for numbers, published_at in wanted:
        for number in numbers:
            known = _newer.get(number) or _older.get(number)
            if known and known.published_at == published_at:
                found.append(known)
            else:
                missing.append(number)
    if missing:
        read = list(starmap(Envelope, sql.run(READ, numbers=missing)))
        keep(read)
        found += read
    return sorted(found, key=attrgetter("number"))
