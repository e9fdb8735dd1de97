"""What energy costs. Pure: no database, no clock, and no floats.

`terms` holds the prices and taxes, and `parts` cuts a period where they change. `sums` reduces
the intervals of many contracts at once to a few integers each. `rate` turns those into `lines`.
"""
