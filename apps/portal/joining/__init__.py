"""The public pages at /join/.

A visitor's `answers` are what they have typed into the `forms`, kept as a draft. `steps` has the
pages up to signing, and `following` those after it. `guessing` helps with a year's use. None of
them reads a customer, a contract or a connection, so none can give one away.
"""
