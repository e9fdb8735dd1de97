"""What is wrong with stored readings, and the findings that say so."""
