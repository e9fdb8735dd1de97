from .draining import Drained, drain
from .inbound import first_sightings
from .subscriptions import register_subscribers

__all__ = ["Drained", "drain", "first_sightings", "register_subscribers"]
