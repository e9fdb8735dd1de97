"""A sign-up, from the form up to asking the market, and withdrawing it."""

import secrets
from datetime import date, datetime

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.contracts import operations as contracts
from apps.contracts.models import (
    Commodity,
    Connection,
    Contract,
    Customer,
    Ending,
    MoveLeg,
    Product,
)
from apps.contracts.queries import is_cooling_off, price_on, running_after, standing_endings
from apps.switching import mails, queries
from apps.switching.events import SignUpSubmitted, SignUpWithdrawn
from apps.switching.models import MarketRequest, SignUp, Supply
from apps.switching.schemas import SignUpIn, SupplyIn
from kestrel.core.periods import add_months
from kestrel.core.refusals import Conflict, Refusal
from kestrel.events.bus import publish
from kestrel.events.sagas import operations as sagas
from kestrel.events.sagas.models import Saga

from . import occupants, requests
from .signing import SIGN_UP, check_is_the_same

Status = SignUp.Status


class InvalidSignUp(Refusal):
    def __init__(self, message: str, *, field: str) -> None:
        super().__init__(message)
        self.field = field


class CannotWithdraw(Conflict):
    pass


class CannotAskAgain(Conflict):
    pass


@transaction.atomic
def submit(form: SignUpIn, *, email_checked: bool = False, now: datetime) -> SignUp:
    """Its answer is the same for a customer and a stranger, as long as it names no customer's id.

    Whoever vouches for the address may also give a date that has passed, or any product.
    """
    _check(form, is_trusted=email_checked, today=timezone.localdate(now))
    signup = SignUp.objects.create(
        id=f"S-{secrets.token_hex(8).upper()}",
        name=form.customer.name,
        email=form.customer.email,
        language=form.customer.language,
        details=form.customer.model_dump(mode="json", exclude_unset=True),
        reason=form.reason,
        starts_on=form.starts_on,
        quarter_hour_consent=form.quarter_hour_consent,
        is_vouched_for=email_checked,
        created_at=now,
        **vars(form.address),
    )
    for each in form.supplies:
        terms = each.model_dump(exclude={"product", "ean"})
        signup.supplies.create(product_id=each.product, ean=each.ean or "", **terms)
    publish(SignUpSubmitted(signup_id=signup.id, email_checked=email_checked))
    if email_checked:
        _start(signup, list(signup.supplies.all()), on=signup.starts_on, now=now)
    return queries.signup(signup.id)


@transaction.atomic
def verify_email(signup_id: str, *, now: datetime) -> SignUp:
    """The market is asked. A start that has passed meanwhile becomes today."""
    signup = _lock(signup_id)
    if signup.status == Status.AWAITING_EMAIL:
        signup.starts_on = max(signup.starts_on, timezone.localdate(now))
        _start(signup, list(signup.supplies.all()), on=signup.starts_on, now=now)
    return queries.signup(signup_id)


@transaction.atomic
def withdraw(signup_id: str, *, now: datetime) -> SignUp:
    """Free of charge. Days that have been supplied already are billed as usual."""
    signup, today = _lock(signup_id), timezone.localdate(now)
    if signup.status == Status.CANCELED:
        return signup
    if not queries.can_withdraw(signup, today):
        raise CannotWithdraw(_("This sign-up can no longer be withdrawn."))
    signup.status, signup.finished_at = Status.CANCELED, now
    signup.save()
    if signup.saga and signup.saga.status == Saga.Status.RUNNING:
        sagas.abort(signup.saga.pk, reason="It was withdrawn.", now=now)
    signed = [each for each in signup.contracts if each.status == Contract.Status.SIGNED]
    too_old = [each for each in signed if not is_cooling_off(each, today)]
    for contract in signed:
        if contract not in too_old:
            _cancel(contract, now=now)
    publish(SignUpWithdrawn(signup_id=signup.id))
    mails.withdrawn(queries.signup(signup_id), going_on=too_old)
    return queries.signup(signup_id)


@transaction.atomic
def ask_again(request_id: int, *, ean: str, on: date, now: datetime) -> SignUp:
    """For a supply that failed or is held. Without an EAN, the market is asked to find it."""
    request = queries.market_request(request_id)
    if (failed := request.supply) is None:
        raise CannotAskAgain("It is not part of a sign-up, or that has been erased.")
    signup = _lock(failed.signup_id)
    supply = signup.supplies.get(pk=failed.pk)
    if signup.status == Status.CANCELED:
        raise CannotAskAgain(f"{signup} was withdrawn.")
    if supply.contract_id or queries.later_requests(request).exists():
        raise CannotAskAgain("This supply has a contract or a later request.")
    supply.ean = ean
    supply.save()
    requests.take_back(supply.requests.filter(reverses=None), now=now)
    requests.mark_request_seen(request_id)
    signup.is_vouched_for = True
    _start(signup, [supply], on=on, now=now)
    return queries.signup(signup.id)


def note_ean(found: MarketRequest, *, now: datetime) -> None:
    """The next question follows at once."""
    assert found.supply
    found.supply.ean = found.ean
    found.supply.save()
    _ask_for(found.supply, on=found.on, now=now)


@transaction.atomic
def follow_cancellation(contract_id: str, *, now: datetime) -> None:
    """A contract that came from a sign-up was called off, so the market has to take it back."""
    if supply := Supply.objects.filter(contract=contract_id).first():
        signup = _lock(supply.signup_id)
        occupants.restore(Contract.of_any_status.get(pk=contract_id), now=now)
        requests.take_back(supply.requests.filter(reverses=None), now=now)
        is_left = any(each.status == Contract.Status.SIGNED for each in signup.contracts)
        if signup.status == Status.CONFIRMED and not is_left:
            signup.status = Status.CANCELED
            signup.save()


def _lock(signup_id: str) -> SignUp:
    """Its saga first. Someone else may give it another while this waits for the lock."""
    saga_id = queries.signup(signup_id).saga_id
    if saga_id:
        sagas.lock(saga_id)
    list(SignUp.objects.filter(pk=signup_id).select_for_update(no_key=True))
    signup = queries.signup(signup_id)
    return signup if signup.saga_id == saga_id else _lock(signup_id)


def _start(signup: SignUp, supplies: list[Supply], *, on: date, now: datetime) -> None:
    if signup.saga is None or signup.saga.status != Saga.Status.RUNNING:
        signup.saga = sagas.create(SIGN_UP, now=now)
    signup.status, signup.finished_at = Status.REQUESTED, None
    signup.save()
    for supply in supplies:
        supply.signup = signup
        _ask_for(supply, on=on, now=now)
    sagas.wake(signup.saga.pk, now=now)


def _ask_for(supply: Supply, *, on: date, now: datetime) -> None:
    request = MarketRequest(
        kind=supply.signup.reason if supply.ean else MarketRequest.Kind.FIND_EAN,
        ean=supply.ean,
        commodity=supply.product.commodity,
        on=on,
        supply=supply,
        saga_id=supply.signup.saga_id,
    )
    obstacle = supply.ean and _obstacle(request, supply.signup)
    # A refusal at once would tell a visitor whom we supply.
    if not supply.signup.is_vouched_for and (doubt := obstacle or _whom_it_displaces(request)):
        requests.hold(request, reason=doubt, now=now)
    elif obstacle:
        requests.turn_down(request, reason=obstacle, now=now)
    else:
        requests.ask(request, now=now)


def _obstacle(request: MarketRequest, signup: SignUp) -> str:
    """What Kestrel knows itself that would keep it from signing the contract."""
    ean = request.ean
    if other := Connection.objects.filter(pk=ean).exclude(commodity=request.commodity).first():
        return f"{ean} is a connection for {other.commodity}."
    for contract in Contract.objects.filter(running_after(request.on), connection=ean):
        is_newcomer = contract.customer.email.lower() != signup.email.lower() or not signup.email
        takes_over = signup.reason == SignUp.Reason.MOVE_IN and contract.starts_on < request.on
        if not (takes_over and is_newcomer):
            return f"We supply {ean} already, under contract {contract}."
    rivals = MarketRequest.objects.filter(
        ean=ean,
        kind__in=MarketRequest.GAINS,
        status__in=[MarketRequest.Status.OPEN, MarketRequest.Status.CONFIRMED],
        wanted=True,
        saga__status=Saga.Status.RUNNING,
    )
    if rivals.exists():
        return f"Another sign-up or a move has asked for {ean}."
    return ""


def _whom_it_displaces(request: MarketRequest) -> str:
    """Anyone can type any address, and the market takes a move-in at the supplier's word."""
    leaving = MoveLeg.objects.filter(under_way=True, move__move_out_on__lte=request.on)
    staying = Contract.objects.filter(running_after(request.on), connection=request.ean)
    if occupant := staying.exclude(pk__in=leaving.values("contract")).first():
        return f"It would end contract {occupant}, whose customer has given no notice for that day."
    return ""


def _cancel(contract: Contract, *, now: datetime) -> None:
    """Changes of product since then go first. One that has been lost already loses its fee."""
    if successor := contract.successors.filter(connection=contract.connection_id).first():
        _cancel(successor, now=now)
    if not is_cooling_off(contract, timezone.localdate(now)):
        return
    try:
        contracts.cancel_in_cooling_off(contract.pk, now=now)
    except contracts.AlreadyEnded:
        ending = standing_endings([contract.pk]).get(contract.pk)
        if ending and ending.cause == Ending.Cause.NOTICE:
            contracts.end_contract(contract.pk, on=ending.ends_on, waive_exit_fee=True, now=now)


def _check(form: SignUpIn, *, is_trusted: bool, today: date) -> None:
    if not (is_trusted or form.customer.email):
        raise InvalidSignUp(_("Fill in your e-mail address."), field="email")
    if form.starts_on > add_months(today, 12):
        raise InvalidSignUp(_("The start can be a year ahead at most."), field="starts_on")
    if form.starts_on < today and not is_trusted:
        raise InvalidSignUp(_("The start cannot be in the past."), field="starts_on")
    products = [_product(each, form.starts_on, is_trusted=is_trusted) for each in form.supplies]
    eans = [each.ean for each in form.supplies if each.ean]
    if len({each.commodity for each in products}) < len(products) or len(set(eans)) < len(eans):
        message = _("Choose one product for electricity and one for gas, each with its own EAN.")
        raise InvalidSignUp(message, field="supplies")
    if known := Customer.objects.filter(pk=form.customer.id).first():
        check_is_the_same(known, form.customer)


def _product(supply: SupplyIn, starts_on: date, *, is_trusted: bool) -> Product:
    product = Product.objects.filter(pk=supply.product).first()
    about = {"product": supply.product}
    if product is None or not (product.on_offer or is_trusted):
        raise InvalidSignUp(_("The product %(product)s is not on offer.") % about, field="supplies")
    if price_on(product.code, starts_on) is None:
        message = _("The product %(product)s has no price on that day.") % about
        raise InvalidSignUp(message, field="starts_on")
    if supply.yearly_export and product.commodity == Commodity.GAS:
        raise InvalidSignUp(_("Gas cannot be fed back."), field="supplies")
    if supply.fixed_until and supply.fixed_until <= starts_on:
        raise InvalidSignUp(_("The fixed term must end after the start."), field="starts_on")
    return product
