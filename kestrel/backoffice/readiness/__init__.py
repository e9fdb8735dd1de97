"""Whether the next bills will be right, on time and delivered."""
