"""What the portal's templates need beyond Django's own tags."""

from datetime import datetime, timedelta
from decimal import Decimal

from django.conf import settings
from django.template import Library
from django.templatetags.static import static
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import get_language

from apps.billing.models import Invoice, kind_label
from apps.billing.queries import supplier
from apps.contracts.models import Connection
from apps.metering.queries import QUARTER
from apps.portal import explanations, wording
from kestrel.core import notation

register = Library()
register.filter("caveat", wording.caveat)
register.filter("commodity", wording.commodity)
register.simple_tag(wording.trade_name)
register.simple_tag(supplier)


@register.filter
def supply_name(connection: Connection) -> str:
    return wording.supply_name(connection, with_address=True)


@register.filter
def invoice_kind(invoice: Invoice) -> str:
    return kind_label(invoice.kind, get_language())


@register.filter
def minutes(duration: timedelta) -> int:
    return duration // timedelta(minutes=1)


@register.simple_tag
def setting(name: str) -> object:
    return getattr(settings, f"KESTREL_{name}")


@register.filter
def quarter(starts_at: datetime) -> str:
    return notation.clock_span(starts_at, starts_at + QUARTER)


@register.simple_tag
def icon(name: str) -> SafeString:
    markup = '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>'
    return format_html(markup, static("portal/icons.svg"), name)


@register.simple_tag
def meter(part: Decimal, whole: Decimal, tone: str = "") -> SafeString:
    """A bar filled to `part` of `whole`. It repeats figures beside it, so it is not read out."""
    share = min(max(part / whole, Decimal()), Decimal(1)) if whole > 0 else Decimal()
    markup = '<svg class="meter {}" aria-hidden="true"><rect width="100%"/><rect width="{}"/></svg>'
    return format_html(markup, tone, f"{share:.1%}")


register.simple_tag(explanations.invoice_state)
