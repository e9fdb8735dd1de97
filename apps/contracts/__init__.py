"""Who is supplied where, on which terms."""
