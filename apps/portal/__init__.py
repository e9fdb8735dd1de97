"""What a customer sees, and the summaries behind it."""
