"""The packed day store: one row per channel and local day, worked on as NumPy arrays."""
