"""Getting events to their handlers. Start reading at `turns`."""
