"""The saga of a sign-up: it waits for every answer, signs what is confirmed, and tells."""

from datetime import date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.billing import queries as billing
from apps.contracts import operations as contracts
from apps.contracts.models import Connection, Consent, Contract, Customer, MoveLeg
from apps.contracts.queries import contracts_on, mandates
from apps.contracts.schemas import Address, ConnectionForm, ContractIn, CustomerIn
from apps.switching import events, mails
from apps.switching.models import MarketRequest, SignUp, Supply
from apps.switching.queries.messages import is_awaited, wanted_by
from kestrel.core.periods import midnight
from kestrel.core.refusals import Conflict, Refusal
from kestrel.events.bus import publish
from kestrel.events.sagas.definitions import NotYet, Process, Step
from kestrel.events.sagas.models import Saga

from . import notices, occupants, requests


class NothingConfirmed(Conflict):
    pass


def sign_contracts(saga_id: UUID, *, now: datetime) -> list[Contract]:
    """A supply that cannot be signed is left for staff, and does not hold up the other."""
    notices.lock_connections([gain.ean for gain in _gains(saga_id)])
    signup = _under_way(saga_id)
    if signup is None or not (gains := _gains(saga_id)):
        raise NothingConfirmed("The market has confirmed nothing that is still wanted.")
    if is_awaited(saga_id) or _occupants_about_to_move(saga_id):
        raise NotYet("An answer is still to come, or the occupant has not moved out.")
    signed = []
    for gain in gains:
        try:
            with transaction.atomic():
                signed.append(_sign(gain, now=now))
        except Refusal as refusal:
            requests.flag(gain, f"Confirmed, but no contract could be signed. {refusal}")
    if signed:
        ids = tuple(each.pk for each in signed)
        customer_id = signed[0].customer_id
        publish(
            events.SignUpConfirmed(signup_id=signup.id, customer_id=customer_id, contract_ids=ids)
        )
    return signed


def check_is_the_same(known: Customer, form: CustomerIn) -> None:
    if known.anonymised_at or known.email.lower() != form.email.lower():
        raise contracts.AlreadyExists(
            f"The customer {known.pk} exists already, with another e-mail address."
        )


def _conclude(saga: Saga, now: datetime) -> None:
    signup = _under_way(saga.id)
    unsigned = list(wanted_by(saga.id).filter(supply__contract=None))
    requests.take_back(unsigned, now=now)
    if signup is None:
        return
    is_supplied = any(each.status == Contract.Status.SIGNED for each in signup.contracts)
    signup.status = SignUp.Status.CONFIRMED if is_supplied else SignUp.Status.REJECTED
    signup.finished_at = now
    signup.save()
    if not is_supplied:
        publish(events.SignUpRejected(signup_id=signup.id))
    if failed := {each.commodity for each in unsigned}:
        mails.rejected(signup, sorted(failed))


def _under_way(saga_id: UUID) -> SignUp | None:
    found = SignUp.objects.filter(saga=saga_id, status=SignUp.Status.REQUESTED)
    return found.select_for_update(no_key=True).first()


def _gains(saga_id: UUID) -> QuerySet[MarketRequest]:
    return wanted_by(saga_id).filter(
        kind__in=MarketRequest.GAINS, status=MarketRequest.Status.CONFIRMED, supply__contract=None
    )


def _occupants_about_to_move(saga_id: UUID) -> list[date]:
    """The days on which they leave. Until then their contracts have no end."""
    legs = MoveLeg.objects.filter(under_way=True, ending=None)
    return [
        leg.move.move_out_on
        for gain in _gains(saga_id)
        for leg in legs.filter(contract__connection=gain.ean, move__move_out_on__lte=gain.day)
    ]


def _vacated_at(saga_id: UUID) -> datetime:
    return midnight(max(_occupants_about_to_move(saga_id), default=date(2000, 1, 1)))


def _sign(gain: MarketRequest, *, now: datetime) -> Contract:
    supply = Supply.objects.get(requests=gain)
    signup, today = supply.signup, timezone.localdate(now)
    occupant = contracts_on(gain.day).filter(connection=gain.ean).first()
    if occupant and gain.kind == MarketRequest.Kind.MOVE_IN:
        requests.flag(gain, occupants.displace(occupant, on=gain.day, now=now))
    _connect(supply, now=now)
    signup.customer = signup.customer or _customer_for(signup.form, now=now)
    if signup.quarter_hour_consent:
        contracts.give_consent([signup.customer.pk], source=Consent.Source.SIGN_UP, now=now)
    form = ContractIn(
        customer=signup.customer.pk,
        ean=gain.ean,
        product=supply.product_id,
        starts_on=gain.day,
        invoicing=Contract.Invoicing(supply.invoicing),
        instalment=_instalment(supply, signup.customer, starts_on=gain.day, today=today),
        fixed_until=supply.fixed_until or supply.product.fixed_until(gain.day),
        signed_on=today,
    )
    [supply.contract] = [contract] = contracts.add_contracts([form], now=now)
    supply.save()
    signup.save()
    MarketRequest.objects.filter(supply=supply).update(contract=contract)
    mails.hand_over(signup)
    return contract


def _instalment(
    supply: Supply, customer: Customer, *, starts_on: date, today: date
) -> Decimal | None:
    """The one that they were shown, or else a quote's for the connection as it is now known."""
    if supply.instalment is not None or supply.invoicing == Contract.Invoicing.MONTHLY:
        return supply.instalment
    home = billing.Home(
        yearly_use=supply.yearly_use,
        yearly_export=supply.yearly_export,
        household=customer.is_household,
        connection=Connection.objects.get(pk=supply.ean),
    )
    return billing.quote(supply.product, home, starts_on=starts_on, today=today).instalment


def _connect(supply: Supply, *, now: datetime) -> None:
    """The market's master data goes before what the customer expects."""
    if not Connection.objects.filter(pk=supply.ean).exists():
        form = {
            "ean": supply.ean,
            "commodity": supply.product.commodity,
            "address": Address.model_validate(supply.signup),
            "expected_yearly_use": supply.yearly_use,
            "expected_yearly_export": supply.yearly_export,
        }
        contracts.add_connections([ConnectionForm.model_validate(form)])
    notices.take_up_notices([supply.ean], now=now)


def _customer_for(form: CustomerIn, *, now: datetime) -> Customer:
    """Someone who is known by id, or by address, name and account, stays one customer.

    With another account they become a second one, who shares the login: a form on a public page
    does not change where the debits of running contracts go.
    """
    if known := Customer.objects.filter(pk=form.id).first():
        check_is_the_same(known, form)
    elif form.email and "id" not in form.model_fields_set:
        namesakes = Customer.objects.filter(
            email__iexact=form.email, name__iexact=form.name, kind=form.kind
        )
        if form.iban:
            namesakes = namesakes.filter(iban__in=[form.iban, ""])
        known = namesakes.order_by("created_at").first()
    if known is None:
        return contracts.add_customers([form], now=now)[0]
    today, mandate = timezone.localdate(now), mandates([known.pk]).get(known.pk)
    is_covered = mandate and mandate.iban == form.iban and not mandate.has_lapsed(today)
    if form.iban and form.mandate_signed_on and not (is_covered or known.administrator):
        contracts.change_bank_account(
            customer_id=known.pk,
            iban=form.iban,
            bic=form.bic or "",
            signed_on=min(form.mandate_signed_on, today),
            reference=form.mandate_reference,
            now=now,
        )
    return known


SIGN_UP = Process(
    name="sign_up",
    steps=[
        Step(
            do=events.SignContracts,
            waits_while=is_awaited,
            not_before=_vacated_at,
            timeout=timedelta(days=30),
        )
    ],
    on_finish=_conclude,
)
