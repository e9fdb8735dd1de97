"""Confirming what was signed, with the contract as a PDF that is drawn once and kept."""

from collections.abc import Sequence
from datetime import date, datetime

from django.db import transaction
from django.utils import timezone, translation

from apps.billing.queries import Home, Quote, quote
from apps.contracts import queries as contracts
from apps.contracts.models import Contract
from apps.portal.contract_text import draw_contract
from apps.portal.models import Agreement
from apps.portal.operations.logins import invite
from apps.switching import queries as switching
from kestrel.mail.attachments import Attachment, makes_attachment
from kestrel.mail.operations import send_template


@transaction.atomic
def welcome(signup_id: str, contract_ids: Sequence[str], *, now: datetime) -> None:
    """Leaves out what has been confirmed before, or withdrawn in the meantime."""
    new = contracts.contracts().filter(pk__in=contract_ids, agreements=None)
    if not (signed := list(new.order_by("connection__commodity"))):
        return
    signup, customer = switching.signup(signup_id), signed[0].customer
    asked = {each.contract_id: each for each in signup.supplies.all()}

    def quoted(contract: Contract) -> Quote:
        home = Home(
            yearly_use=asked[contract.pk].yearly_use,
            yearly_export=asked[contract.pk].yearly_export,
            connection=contract.connection,
            household=customer.is_household,
        )
        today = timezone.localdate(now)
        return quote(contract.product, home, starts_on=contract.starts_on, today=today)

    pairs = [(each, quoted(each)) for each in signed]
    confirm("welcome", pairs, withdraw_until=switching.withdraw_until(signup), now=now)
    if customer.user is None and customer.email:
        invite(customer)


def confirm(
    mail: str,
    signed: Sequence[tuple[Contract, Quote]],
    *,
    withdraw_until: date | None,
    now: datetime,
) -> None:
    own = [contract for contract, _ in signed]
    customer = own[0].customer
    with translation.override(customer.language):
        pdf = draw_contract(signed, withdraw_until=withdraw_until)
    agreement = Agreement.objects.create(customer=customer, pdf=pdf, created_at=now)
    agreement.contracts.set(own)
    reference = f"agreement:{agreement.pk}"
    context = {"contracts": own, "withdraw_until": withdraw_until}
    send_template(mail, key=reference, customer=customer, context=context, attachment=reference)


@makes_attachment("agreement")
def attach_agreement(key: str) -> Attachment:
    return Agreement.objects.get(pk=key).file
