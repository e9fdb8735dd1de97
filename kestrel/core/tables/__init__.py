"""The one reader of CSV files and workbooks, as people save them.

    PRICES = Layout(name="market prices", needs=headed("start", "eur_per_mwh|price"))
    for _, table in read_tables(upload, [PRICES]):
        for row in table:
            row.moment("start"), row.decimal("eur_per_mwh")

A file that cannot be read at all raises a refusal. A cell that cannot be read, or that could mean
two things, raises `BadRow`: the caller decides whether the other rows go on.
"""

from .cells import Ambiguous, BadRow, Cell, keyword
from .clock import instants
from .layouts import Layout, UnknownLayout, headed, read_tables
from .rows import Row, Table
from .samples import Sample, sample_of
from .workbooks import Loaded

__all__ = [
    "Ambiguous",
    "BadRow",
    "Cell",
    "Layout",
    "Loaded",
    "Row",
    "Sample",
    "Table",
    "UnknownLayout",
    "headed",
    "instants",
    "keyword",
    "read_tables",
    "sample_of",
]
