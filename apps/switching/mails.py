"""The mails about joining and leaving. Each has a key, and so goes out once."""

from datetime import date

from apps.contracts.models import Contract, Ending
from apps.switching.models import SignUp
from kestrel.mail.models import Mail
from kestrel.mail.operations import send_template


def rejected(signup: SignUp, commodities: list[str]) -> None:
    """It gives no cause, which could tell a stranger who supplies that address."""
    send_template(
        "signup_rejected",
        key=f"signup-rejected:{signup.saga_id}",
        customer=signup.customer or signup,
        context={"address": signup.address_line, "failed": commodities, "signup": signup},
    )


def withdrawn(signup: SignUp, *, going_on: list[Contract]) -> None:
    if signup.saga_id:  # Before that, the address may be anybody's.
        signed = {each for each in signup.contracts if each.status == Contract.Status.SIGNED}
        send_template(
            "signup_withdrawn",
            key=f"signup-withdrawn:{signup.pk}",
            customer=signup.customer or signup,
            context={
                "address": signup.address_line,
                "was_supplied": bool(signed.difference(going_on)),
                "going_on": [each.pk for each in going_on],
            },
        )


def hand_over(signup: SignUp) -> None:
    """What was sent before they were a customer joins the rest of their mail."""
    Mail.objects.filter(customer_id=signup.pk).update(customer_id=signup.customer_id)


def notice_received(ending: Ending) -> None:
    _about_the_end("notice_received", ending.contract, on=ending.ends_on, key=str(ending.pk))


def notice_moved(ending: Ending) -> None:
    _about_the_end("notice_moved", ending.contract, on=ending.ends_on, key=str(ending.pk))


def notice_refused(ending: Ending) -> None:
    _about_the_end("notice_refused", ending.contract, on=ending.ends_on, key=str(ending.pk))


def displaced(contract: Contract, *, on: date) -> None:
    _about_the_end("occupant_displaced", contract, on=on, key=f"{contract.pk}:{on}")


def stays(ending: Ending) -> None:
    _about_the_end("occupant_stays", ending.contract, on=ending.ends_on, key=str(ending.pk))


def _about_the_end(template: str, contract: Contract, *, on: date, key: str) -> None:
    context = {"contract": contract.pk, "address": contract.connection.address_line, "on": on}
    send_template(template, key=f"{template}:{key}", customer=contract.customer, context=context)
