import re
from collections.abc import Sequence
from typing import Annotated, Self

from django.db.models import prefetch_related_objects
from pydantic import AfterValidator, Field

from apps.contracts.models import PRICINGS, Commodity, Product
from kestrel.core.schema import Schema

from .extras import Extras
from .fields import Dated, Id, Name, Rate, SignedRate, Timeline, listed_in, one_of
from .windows import RateName, Windows

Pricing = Annotated[str, one_of(PRICINGS), listed_in(PRICINGS)]


def _web_address(text: str) -> str:
    if text and not re.fullmatch(r"https?://[^\s/]+\S*", text):
        raise ValueError("A web address starts with https:// and has no spaces")
    return text


Conditions = Annotated[str, Field(max_length=20_000)]
WebAddress = Annotated[str, Field(max_length=500), AfterValidator(_web_address)]


class PriceForm(Dated):
    """In euros, without tax and VAT."""

    rate: Rate | None = Field(None, description="For single pricing")
    normal: Rate | None = Field(None, description="For dual pricing")
    off_peak: Rate | None = Field(None, description="For dual pricing")
    markup: SignedRate | None = Field(None, description="For dynamic pricing")
    rates: dict[RateName, Rate] | None = Field(
        None, description="For windows pricing: by the window's name, and `other`"
    )
    per_day: SignedRate
    feed_in: Rate | None = None
    feed_in_cost: Rate | None = None


class ProductDetails(Schema):
    on_offer: bool = True
    term_months: int | None = Field(
        None, ge=1, le=120, description="The fixed term of whoever signs up or changes to it"
    )
    terms: Conditions = Field("", description="Its own conditions, in Dutch")
    terms_en: Conditions = Field("", description="The same in English")
    terms_url: WebAddress = Field("", description="Where its general terms are")
    rolls_over_to: Id | None = Field(None, description="The product that follows a fixed term")
    comparable: Id | None = Field(None, description="The product whose rate sets the exit fee")


class ProductChange(ProductDetails):
    """A key that is left out keeps its value."""

    name: Name = ""


class PriceList(Schema):
    prices: Timeline[PriceForm]
    windows: Windows | None = Field(None, description="If left out, they stay as they are")


class ProductForm(ProductDetails):
    code: Id
    name: Name
    commodity: Commodity
    pricing: Pricing
    windows: Windows = []
    prices: Timeline[PriceForm]
    extras: Extras = []

    @classmethod
    def of(cls, products: Sequence[Product]) -> list[Self]:
        lists = ("windows", "prices", "extras")
        prefetch_related_objects(products, *lists)
        return [
            cls.model_validate(
                {
                    name: product.serializable_value(name)
                    for name in cls.model_fields.keys() - set(lists)
                }
                | {name: getattr(product, name).all() for name in lists}
            )
            for product in products
        ]
