"""Reports per period, for the accountant."""
