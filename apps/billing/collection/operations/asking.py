"""Mail that asks for money. It links to where that can be paid."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from apps.billing.collection.providers import chosen_provider
from apps.billing.collection.queries.paying import Payable
from apps.billing.collection.sepa.transfer_code import transfer_code
from apps.billing.models import Supplier
from apps.contracts.models import Customer
from kestrel.mail.attachments import Attachment, makes_attachment
from kestrel.mail.models import Mail
from kestrel.mail.operations import compose

CODE = "transfer_code"


def compose_asking(
    template: str, *, key: str, customer: Customer, context: Mapping[str, Any], asked: Payable
) -> Mail:
    """The template includes `mail/pay_now.txt`. Without a provider, the QR code is attached."""
    has_code = asked.dues and context["supplier"] and not chosen_provider()
    return compose(
        template,
        key=key,
        customer=customer,
        context={**context, "pay": asked.link},
        attachment=f"{CODE}:{asked.amount}:{' '.join(asked.text.split())}" if has_code else "",
    )


@makes_attachment(CODE)
def attach_code(key: str) -> Attachment:
    amount, _, text = key.partition(":")
    code = transfer_code(Supplier.objects.get(), Decimal(amount), text)
    return Attachment("QR.png", code.png, "image/png")
