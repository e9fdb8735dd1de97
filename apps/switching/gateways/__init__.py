"""The way to the market. A gateway is one class, which registers itself by being declared."""

from datetime import datetime, timedelta
from typing import ClassVar

from django.conf import settings

from apps.switching.models import MarketRequest
from kestrel.core.registry import Registry

GATEWAYS: Registry[type["Gateway"]] = Registry("market gateway", chosen_by="KESTREL_MARKET_GATEWAY")


class Gateway:
    """Takes requests out, and hands what comes back to `confirm`, `reject` and `receive_notice`.

    Both methods run in no transaction, at least once, and must give up within `DEADLINE`. When the
    other side is away they raise the bus's `Unavailable`, and are tried again.
    """

    DEADLINE = timedelta(seconds=60)

    name: ClassVar[str]
    by_hand: ClassVar[bool] = False
    """Whether an open request is work for staff."""
    is_practice: ClassVar[bool] = False
    """Whether its answers are made up."""
    polls: ClassVar[bool] = False
    """Whether `fetch` is called, every minute."""

    def __init_subclass__(cls) -> None:
        GATEWAYS.declare(cls.name, cls)

    def send(self, request: MarketRequest, *, now: datetime) -> None:
        """The request is open. Its id is the same each time."""

    def fetch(self, *, now: datetime) -> None:
        """Collects answers and notices. Handing one in twice does no harm."""


class Desk(Gateway):
    """Staff copy requests to their service provider's portal, and its answers back."""

    name = "desk"
    by_hand = True


class Program(Gateway):
    """Another program follows the events or lists the open requests, and answers by the API."""

    name = "api"


def gateway() -> Gateway:
    """The one that the settings name. Without one, sign-ups wait at the desk."""
    return GATEWAYS[settings.KESTREL_MARKET_GATEWAY or Desk.name]()
