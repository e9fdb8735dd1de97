"""Generated households, to try Kestrel with."""
