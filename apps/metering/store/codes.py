"""What the store keeps beside each value: a one-byte quality code and an eight-byte stamp.

A code (the column `marks`) is a rank and two flags; zero means missing. A stamp is `recordedAt`
and the source. Both are stored, so no number here may ever change its meaning.
"""

from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from enum import IntEnum

import numpy as np
from django.db import models
from numpy.typing import NDArray

from apps.metering.store.grid import SLOTS_PER_HOUR


class Quality(IntEnum):
    MISSING = 0
    ESTIMATED = 1
    COARSE = 2  # spread from more than an hour
    SPREAD = 3  # spread from an hour or less
    MEASURED = 4
    EDITED = 5


class Source(models.IntegerChoices):
    API = 1, "API"
    FILE = 2
    TELEGRAM = 3, "P1 telegram"
    STAFF = 4
    CUSTOMER = 5
    REGISTERS = 6
    ESTIMATOR = 7
    MARKET = 8, "Agreed in the market"


# Flags: shown as an estimate, whatever the rank; and billed, however large.
ESTIMATE, APPROVED = 1, 2
RANK_SHIFT, SOURCE_BITS = 2, 4

GUESSED = 1 << RANK_SHIFT | ESTIMATE  # by Kestrel's own estimator
ESTIMATED = 2 << RANK_SHIFT | ESTIMATE  # by whoever uploaded it
WITHHELD = 3 << RANK_SHIFT  # no value: a register fell here
EDITED = 63 << RANK_SHIFT | APPROVED

# A reading ranks by the first of these widths, in slots, that it does not exceed.
WIDTHS = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 100, 196, 292, 676, 1348, 2980, 8836, 35140]
FINEST_RANK = 61


def code_for(width: int, *, from_registers: bool = False) -> int:
    """For a reading over `width` slots. It outranks a register's advance of the same width."""
    return (FINEST_RANK - 2 * bisect_left(WIDTHS, width) - from_registers) << RANK_SHIFT


def _quality(code: int) -> Quality:
    if code & ESTIMATE:
        return Quality.ESTIMATED
    lowest_codes = {
        Quality.EDITED: EDITED,
        Quality.MEASURED: code_for(1, from_registers=True),
        Quality.SPREAD: code_for(SLOTS_PER_HOUR, from_registers=True),
        Quality.COARSE: WITHHELD + 1,
    }
    return next((each for each, lowest in lowest_codes.items() if code >= lowest), Quality.MISSING)


# Tables to index with an array of codes.
_codes = np.arange(256)
QUALITY = np.array([_quality(code) for code in range(256)], np.uint8)
FROM_REGISTERS = (_codes == WITHHELD) | ((_codes > WITHHELD) & ((_codes >> RANK_SHIFT) % 2 == 0))
# Two codes that read alike are the same to everything outside the store.
READS_AS = (QUALITY << 2 | _codes & APPROVED | (_codes == WITHHELD)).astype(np.uint8)

STAMP_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


def qualities_of(codes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The same as `QUALITY[codes]`, several times quicker for millions."""
    qualities = bytearray(codes).translate(QUALITY.tobytes())
    return np.frombuffer(qualities, np.uint8).reshape(codes.shape)


def stamp_for(recorded_at: datetime, source: Source) -> int:
    return (recorded_at - STAMP_EPOCH) // MICROSECOND << SOURCE_BITS | source


def read_stamp(stamp: int) -> tuple[datetime, Source]:
    return STAMP_EPOCH + MICROSECOND * (stamp >> SOURCE_BITS), Source(stamp % 2**SOURCE_BITS)
