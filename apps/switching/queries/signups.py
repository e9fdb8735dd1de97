from datetime import date

from django.conf import settings
from django.db.models import Prefetch, Q, QuerySet

from apps.contracts.models import Customer
from apps.switching.models import SignUp, Supply
from kestrel.core.periods import DAY
from kestrel.core.refusals import NotFound


class NoSuchSignUp(NotFound):
    pass


def signups() -> QuerySet[SignUp]:
    """Newest first, each with its supplies, and their products, contracts and requests."""
    supplies = Supply.objects.select_related("product", "contract").prefetch_related("requests")
    found = SignUp.objects.select_related("customer", "saga").order_by("-created_at")
    return found.prefetch_related(Prefetch("supplies", supplies))


def signup(signup_id: str) -> SignUp:
    try:
        return signups().get(pk=signup_id)
    except SignUp.DoesNotExist:
        raise NoSuchSignUp(f"There is no sign-up {signup_id}.") from None


def signups_of(customer_id: str) -> QuerySet[SignUp]:
    """Those that have led to a contract."""
    return signups().filter(customer=customer_id)


def signups_about(customer: Customer) -> QuerySet[SignUp]:
    """Theirs, and those in their name and e-mail address that have led to no contract."""
    about = Q(customer=customer)
    if customer.email:
        about |= Q(customer=None, email__iexact=customer.email, name__iexact=customer.name)
    return SignUp.objects.filter(about).order_by("created_at")


def withdraw_until(signup: SignUp) -> date | None:
    """The last day of cooling off, which a household has from its confirmation."""
    if not (signup.contracts and signup.customer and signup.customer.is_household):
        return None
    signed_on = max(contract.signed_on for contract in signup.contracts)
    return signed_on + DAY * int(settings.KESTREL_COOLING_OFF_DAYS)


def can_withdraw(signup: SignUp, today: date) -> bool:
    if signup.status == SignUp.Status.CONFIRMED:
        return today <= (withdraw_until(signup) or date.min)
    return signup.status in (SignUp.Status.AWAITING_EMAIL, SignUp.Status.REQUESTED)
