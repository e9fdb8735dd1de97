"""Day-ahead market prices, for dynamic products."""
