"""Taking over a customer book from another system, and the gains and losses after it."""
