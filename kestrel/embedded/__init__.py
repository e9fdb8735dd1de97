"""Everything in one process: the private PostgreSQL, the web server and the worker."""
