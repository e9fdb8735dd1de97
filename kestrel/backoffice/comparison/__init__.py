"""A shadow run: another system's bills beside what Kestrel would charge. It issues nothing."""
