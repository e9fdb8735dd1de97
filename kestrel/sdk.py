"""All that a plugin needs of Kestrel, beside an app's `events`, `queries` and `operations`.

Kestrel's own pricings, charges, layouts, providers and gateways are written with the same.
"""

from apps.billing.collection.models import OnlinePayment
from apps.billing.collection.providers import (
    Checkout,
    Provider,
    ProviderFailed,
    ProviderRefused,
    Report,
    Settlement,
    Started,
)
from apps.billing.ledger.models import Role
from apps.billing.rating import kinds
from apps.billing.rating.charges import DailyCharge, UsageCharge, charge
from apps.billing.rating.kinds import Counts, Group, LineType, VatRule
from apps.billing.rating.pricings import FixedRates, MarketPrices, Pricing
from apps.billing.rating.terms import CannotRate
from apps.billing.rating.usage import Netting, Part, Usage
from apps.contracts.models import Commodity
from apps.metering.files.operations import declare_layout
from apps.switching.gateways import Gateway
from apps.switching.models import MarketRequest
from kestrel.events.bus import Envelope, Unavailable, outside_subscriber, periodic, subscriber
from kestrel.mail.operations import send_template
from kestrel.previews.declaring import mail_sample

__all__ = [
    "CannotRate",
    "Checkout",
    "Commodity",
    "Counts",
    "DailyCharge",
    "Envelope",
    "FixedRates",
    "Gateway",
    "Group",
    "LineType",
    "MarketPrices",
    "MarketRequest",
    "Netting",
    "OnlinePayment",
    "Part",
    "Pricing",
    "Provider",
    "ProviderFailed",
    "ProviderRefused",
    "Report",
    "Role",
    "Settlement",
    "Started",
    "Unavailable",
    "Usage",
    "UsageCharge",
    "VatRule",
    "charge",
    "declare_layout",
    "kinds",
    "mail_sample",
    "outside_subscriber",
    "periodic",
    "send_template",
    "subscriber",
]
