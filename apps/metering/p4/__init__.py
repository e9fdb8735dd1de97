"""Smart-meter readings from the grid operators' hub: ask, collect, keep, and only then read."""
