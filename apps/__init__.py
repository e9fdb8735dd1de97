"""The business, one Django app per part. Each imports only from those below it."""
