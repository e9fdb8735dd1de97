"""What the meters measured, as one trustworthy series per channel.

A reading passes `validation` into the `store`. `registers` turns cumulative readings into
intervals, and `estimation` fills the gaps.
"""
