"""Sharing as the manual words it: one quarter-hour at a time, in exact fractions."""

from fractions import Fraction
from math import floor


def share_quarter(members):
    """From `{ean: (share, import, export)}` in Wh, to `{ean: (taken, given)}`."""
    pool = sum(export for _, _, export in members.values())
    taken = {
        ean: min(floor(Fraction(share) * pool), used) for ean, (share, used, _) in members.items()
    }
    due = {
        ean: Fraction(sum(taken.values()) * export, pool or 1)
        for ean, (_, _, export) in members.items()
    }
    given = {ean: floor(each) for ean, each in due.items()}
    by_remainder = sorted(members, key=lambda ean: (given[ean] - due[ean], ean))
    for ean in by_remainder[: sum(taken.values()) - sum(given.values())]:
        given[ean] += 1
    return {ean: (taken[ean], given[ean]) for ean in members}
