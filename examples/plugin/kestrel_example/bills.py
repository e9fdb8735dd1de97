"""A charge, and a pricing."""

from decimal import Decimal

from django.utils.translation import gettext_lazy as _

from kestrel import sdk

TREE_FUND = sdk.LineType(
    code="tree_fund",
    group=sdk.Group.SUPPLY,
    role=sdk.Role.EXTRAS,
    vat=sdk.VatRule.STANDARD,
    counts=sdk.Counts.ALL_IMPORT,
    label=_("Tree fund"),
    explanation=_("What you give to plant trees, for all that you take from the grid."),
)


@sdk.charge(TREE_FUND)
class TreeFund(sdk.UsageCharge):
    amounts = ("rates.trees",)

    def price(self, part: sdk.Part) -> Decimal | None:
        return part.price.get("rates.trees")


class SameBothWays(sdk.FixedRates):
    """Export earns what import costs."""

    def feed_in_price(self, part: sdk.Part) -> Decimal:
        return part.price["rate"]


SameBothWays(
    name="both_ways",
    label="Same both ways",
    commodities=[sdk.Commodity.ELECTRICITY],
    rates={"rate": sdk.kinds.SUPPLY},
    follows_market=False,
    has_off_peak=False,
)
