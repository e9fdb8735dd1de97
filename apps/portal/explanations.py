"""What the lines of an invoice and of the statement mean, for someone who is no accountant."""

from django.utils.translation import gettext_lazy as _

from apps.billing.ledger.models import Kind
from apps.billing.models import Group, LineKind

GROUPS = {Group.SUPPLY: _("Supply"), Group.GRID: _("Grid"), Group.TAXES: _("Taxes")}

LINES = {
    LineKind.SUPPLY: _("What you used, less any feed-in that is netted against it."),
    LineKind.SUPPLY_NORMAL: _("What you used on working days, in the daytime."),
    LineKind.SUPPLY_OFF_PEAK: _("What you used at night, at weekends and on holidays."),
    LineKind.SUPPLY_MARKET: _("Each quarter of an hour at the market price of that moment."),
    LineKind.MARKUP: _("Our cost of buying, per unit that you used."),
    LineKind.FEED_IN_NETTED: _("The market value of the feed-in that is netted against your use."),
    LineKind.FEED_IN: _("What we pay for feed-in that is not netted."),
    LineKind.FEED_IN_COST: _("Our cost of handling all that you fed in."),
    LineKind.STANDING_CHARGE: _("A fixed amount per day for being our customer."),
    LineKind.GRID_FEE: _(
        "For the cables, the pipes and the meter. We pass it to the grid operator."
    ),
    LineKind.ENERGY_TAX: _("Set by the government, per unit that you used."),
    LineKind.TAX_REDUCTION: _("What every home gets back, since energy is a basic need."),
    LineKind.EXIT_FEE: _("For leaving before the end of your fixed term."),
}

GAS_LINES = LINES | {LineKind.SUPPLY: _("The gas that you used.")}

ENTRIES: dict[str, object] = {
    Kind.INVOICE: _("Invoice"),
    Kind.CREDIT_NOTE: _("Credit note"),
    Kind.TAKEN_OVER: _("Carried over"),
    Kind.PAYMENT: _("Your payment"),
    Kind.RETURN: _("Returned payment"),
    Kind.REFUND: _("Refund"),
    Kind.GOODWILL: _("Goodwill credit"),
    Kind.WRITE_OFF: _("Written off"),
}
