"""What the lines of the statement mean, for someone who is no accountant."""

from django.utils.translation import gettext_lazy as _

from apps.billing.ledger.models import Kind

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
