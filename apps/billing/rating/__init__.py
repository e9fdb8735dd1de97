"""What energy costs. Pure: no database, no clock, and no floats.

What there is: `kinds` has a record per kind of line, `pricings` a class per way to price energy,
`charges` a class per cost beside that, and `extras` a class per kind of extra or discount.

How it is worked out: `terms` holds the prices and taxes, and `parts` cuts a period where they
change. `sums` reduces the intervals of many contracts at once to a few integers each. `rate` nets
the `usage` of each part, and asks the pricing and the charges for its `lines`.
"""
