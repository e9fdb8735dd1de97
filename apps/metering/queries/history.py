"""Every version that the intervals of a day have had."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal

from apps.metering.store import codes, grid, tails
from apps.metering.store.channels import Direction, channel_of
from apps.metering.store.codes import Quality, Source
from apps.metering.store.packing import unpack
from kestrel.core.notation import in_units
from kestrel.core.periods import Period
from kestrel.core.sql import run

STATES = """
    SELECT replaced_by_version, replaced_at, 0, ''::bytea, amounts, marks, stamps
    FROM metering_revision WHERE channel_id = %(channel)s AND day = %(day)s
    UNION ALL
    SELECT NULL, NULL, end_slot, tail, amounts, marks, stamps
    FROM metering_day JOIN metering_channel ON id = channel_id
    WHERE channel_id = %(channel)s AND day = %(day)s
    ORDER BY 1 NULLS LAST
"""


@dataclass(slots=True)
class Version:
    value: Decimal  # in kWh or m³
    quality: Quality
    source: Source
    recorded_at: datetime
    replaced_at: datetime | None


def history_of(ean: str, direction: Direction, day: date) -> dict[datetime, list[Version]]:
    """By the start of each interval, newest first. The current one has no `replaced_at`."""
    rows = run(STATES, channel=channel_of(ean, direction), day=day)
    slots, stored = grid.slots_of(Period.day(day)), unpack([row[4:] for row in rows])
    open_ends = [(n, end, tail) for n, (_, _, end, tail, *_) in enumerate(rows) if end in slots]
    tails.lay_over(stored, [each for each in open_ends if each[2]])
    states = stored.by_day()
    history = {}
    for column, slot in enumerate(slots):
        versions: list[Version] = []
        before = None
        for row, (_, replaced_at, *_) in enumerate(rows):
            value, quality = (
                int(states.values[row, column]),
                Quality(codes.QUALITY[states.codes[row, column]]),
            )
            if quality != Quality.MISSING:
                recorded_at, source = codes.read_stamp(int(states.stamps[row, column]))
                if (value, quality) != before:
                    versions.insert(0, Version(in_units(value), quality, source, recorded_at, None))
                versions[0].replaced_at = replaced_at
            before = value, quality
        history[grid.start_of(slot)] = versions
    return history
