from django.http import HttpRequest
from django.utils import timezone
from ninja import Body, Router

from apps.billing import queries
from apps.billing.schemas import QuoteIn, QuoteOut
from apps.contracts.models import Customer
from apps.contracts.queries import product

router = Router(tags=["Quotes"], by_alias=True)


@router.post("/quotes", response=QuoteOut)
def quote(request: HttpRequest, body: Body[QuoteIn]) -> QuoteOut:
    """A year on a product, rated as its invoice will be. Nothing is stored."""
    home = queries.Home(
        yearly_use=body.yearly_use,
        yearly_export=body.yearly_export,
        grid_operator=body.grid_operator,
        capacity=body.capacity,
        sharing=body.sharing,
        household=body.kind == Customer.Kind.HOUSEHOLD,
    )
    today = timezone.localdate()
    found = queries.quote(
        product(body.product), home, starts_on=body.starts_on or today, today=today
    )
    days = {"starts_on": found.period.start, "ends_on": found.period.end}
    rest = {name: getattr(found, name) for name in QuoteOut.model_fields if name not in days}
    return QuoteOut.model_validate(days | rest)
