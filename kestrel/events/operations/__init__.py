from .destinations import save_destination
from .draining import Drained, drain
from .failures import retry, skip, skip_pending
from .feed import read_feed, refuse_earlier_cursors
from .inbound import first_sightings
from .pruning import prune
from .replay import backfill, dry_run, rebuild
from .subscriptions import pause, register_subscribers, remove, resume

__all__ = [
    "Drained",
    "backfill",
    "drain",
    "dry_run",
    "first_sightings",
    "pause",
    "prune",
    "read_feed",
    "rebuild",
    "refuse_earlier_cursors",
    "register_subscribers",
    "remove",
    "resume",
    "retry",
    "save_destination",
    "skip",
    "skip_pending",
]
