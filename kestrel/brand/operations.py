from hashlib import blake2b

from django.core.exceptions import ValidationError
from django.db import transaction

from kestrel.brand.logos import Picture
from kestrel.brand.models import Brand, Logo
from kestrel.core.refusals import Refusal


class BadBrand(Refusal):
    pass


@transaction.atomic
def set_brand(brand: Brand, *, logo: Picture | None = None) -> None:
    """Without a new logo it keeps the one that it has."""
    try:
        brand.full_clean(exclude=["id", "logo"], validate_constraints=False)
    except ValidationError as error:
        raise BadBrand(" ".join(error.messages)) from None
    if logo:
        digest = blake2b(logo.png, digest_size=16).hexdigest()
        brand.logo, _ = Logo.objects.get_or_create(digest=digest, defaults={"png": logo.png})
        brand.logo_width, brand.logo_height = logo.width, logo.height
    brand._state.adding = False  # so that it replaces the one that there is
    brand.save()
