"""The mails that customers get about their contracts. Each has a key, and so goes out once."""

from collections.abc import Sequence
from datetime import date, datetime

from apps.contracts import queries
from apps.contracts.events import MailPriceChange, MailRollover, SendPriceWithdrawals
from apps.contracts.models import Contract, Customer, Mandate, Move, Product
from kestrel.events.bus import publish
from kestrel.events.sagas.models import Action, Saga
from kestrel.mail.models import UNDELIVERED, Mail
from kestrel.mail.operations import compose, send_mail, send_template


def bank_account_changed(mandate: Mandate) -> None:
    under_way = queries.payments_under_way(mandate.customer_id, other_than=mandate.iban)
    send_template(
        "bank_account_changed",
        key=f"bank-account:{mandate.reference}:{mandate.amendments}",
        customer=mandate.customer,
        context={"mandate": mandate, "under_way": under_way},
    )


def administrator_appointed(customer: Customer, *, now: datetime) -> None:
    send_template(
        "administrator_appointed",
        key=f"administrator:{customer.pk}:{now.isoformat()}",
        customer=customer,
        context={"mandate": queries.mandates([customer.pk]).get(customer.pk)},
    )


def drop_appointments(customer: Customer) -> None:
    """One that has not gone out would tell the next reader that they are the administrator."""
    unsent = Mail.objects.filter(UNDELIVERED, customer_id=customer.pk)
    unsent.filter(key__startswith="administrator:").update(status=Mail.Status.DROPPED)


def price_change(
    customers: Sequence[Customer], product: Product, *, starts_on: date, version: int
) -> None:
    """Billing writes this mail and the next, since only it knows what a price comes to."""
    if ids := tuple(customer.pk for customer in customers):
        publish(
            MailPriceChange(
                product=product.code, version=version, starts_on=starts_on, customer_ids=ids
            )
        )


def rollover(contract: Contract, product: Product, *, on: date) -> None:
    key = f"rollover:{contract.id}:{contract.fixed_until}:{product.code}"
    if not Mail.objects.filter(key=key).exists():
        publish(
            MailRollover(contract_id=contract.id, product=product.code, starts_on=on, mail_key=key)
        )


def price_withdrawal(customers: Sequence[Customer], command: SendPriceWithdrawals) -> None:
    context = {"product": queries.product(command.product), "starts_on": command.starts_on}
    key = f"prices-off:{command.product}:{command.version}:{command.starts_on}"
    send_mail(
        *(
            compose("price_withdrawn", key=f"{key}:{each.id}", customer=each, context=context)
            for each in customers
        )
    )


def move_planned(move: Move) -> None:
    """Each change of a move reserves anew, and so is confirmed too."""
    key = f"move-planned:{move.moving_legs[0].new_contract_id}"
    send_template("move_planned", key=key, customer=move.customer, context=_about(move))


def move_outcome(move: Move) -> None:
    legs, actions = move.moving_legs, move.saga.actions.all()
    context = _about(move) | {
        "not_connected": any(each.state == Action.State.REFUSED for each in actions)
        and not all(leg.reservation.connection.is_connected for leg in legs),
        "had_begun": bool(actions),
        "has_failed": bool(actions or move.note_for_staff),
        "open_until": legs[0].contract.ends_on,
    }
    template = "move_completed" if move.saga.status == Saga.Status.COMPLETED else "move_canceled"
    send_template(template, key=f"move:{move.pk}", customer=move.customer, context=context)


def _about(move: Move) -> dict[str, object]:
    first = move.moving_legs[0]
    return {
        "move": move,
        "old": first.contract.connection.address_line,
        "new": first.reservation.connection.address_line,
        "ending": [leg.contract.connection for leg in move.ending_legs],
        "staying": [each.connection for each in queries.left_behind(move)],
    }
