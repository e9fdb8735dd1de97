"""Invoicing over time. Pure, like rating: it decides which invoices are due, and writes nothing.

An `account` is a contract with its settlement years. `schedule` lists the steps that are due on
it, and the `drafter` turns each into a draft by one rule: rate the year up to a date, and subtract
what it has been charged. `instalments` and `forecast` cover what is paid in advance.
`estimates` and `running_total` give the figures that are shown and never invoiced.
"""
