"""From usage to invoices, and from invoices to money.

`rating` prices usage, with `market` prices, and `cycle` drafts the invoices that are due, also on
`leaving`. `documents` sends them, the `ledger` books them, `collection` gets them paid, and
`reports` reads the books.
"""
