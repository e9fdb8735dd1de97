"""The pages. Each is given a `Visit`, and reaches data only through it."""
