from collections import Counter
from collections.abc import Sequence
from datetime import date

from django.db import transaction

from apps.billing.fuel_mix.models import FuelMix
from apps.billing.fuel_mix.schemas import FuelMixForm
from apps.contracts.models import Commodity, Product
from apps.contracts.operations.rows import referred_to
from kestrel.core.refusals import NotFound, Refusal


class InvalidFuelMix(Refusal):
    pass


class NoSuchFuelMix(NotFound):
    pass


@transaction.atomic
def set_mixes(forms: Sequence[FuelMixForm], *, today: date) -> list[FuelMix]:
    """Each replaces the one of its year and product. Issued invoices keep what they said."""
    products = referred_to(Product, (form.product for form in forms if form.product))
    counts, mixes = Counter((form.year, form.product) for form in forms), []
    for form in forms:
        mix = FuelMix(**form.model_dump(exclude={"product"}), product_id=form.product)
        if counts[form.year, form.product] > 1:
            raise InvalidFuelMix(f"The mix of {mix} is given twice.")
        if form.year > today.year:
            raise InvalidFuelMix(f"A fuel mix says what was supplied, and {form.year} is to come.")
        if form.product and products[form.product].commodity != Commodity.ELECTRICITY:
            raise InvalidFuelMix(
                f"{form.product} is no electricity product, so it has no fuel mix."
            )
        values = form.model_dump(exclude={"year", "product"})
        mix, _ = FuelMix.objects.update_or_create(values, year=form.year, product_id=form.product)
        mixes.append(mix)
    return mixes


def remove_mix(year: int, product: str | None) -> None:
    if not FuelMix.objects.filter(year=year, product=product).delete()[0]:
        raise NoSuchFuelMix(f"There is no fuel mix of {product or 'the supplier'} in {year}.")
