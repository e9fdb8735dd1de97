"""Getting events to their handlers.

`wakeups` tell a worker that there is work, which runs in Celery's threads or, if it calls another
system, in `threads` of its own. `batches` delivers one batch: it claims one of the `partitions`,
makes `attempts` on its events, and takes those out of their `bundles`. `crashes` is for a handler
that dies or hangs.
"""
