"""From cumulative register readings to intervals."""
