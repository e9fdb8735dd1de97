"""The link that proves that someone reads the address of a sign-up."""

from datetime import timedelta

from django.core import signing

from apps.switching.models import SignUp

SALT = "portal.signup"
# Long enough to wait for the market, and then to think it over.
LINK_WORKS_FOR = timedelta(days=60)


def token_for(signup: SignUp) -> str:
    return signing.TimestampSigner(salt=SALT, sep=".").sign(signup.pk)


def signup_by_token(token: str) -> SignUp | None:
    try:
        signup_id = signing.TimestampSigner(salt=SALT, sep=".").unsign(token, LINK_WORKS_FOR)
    except signing.BadSignature:
        return None
    return SignUp.objects.filter(pk=signup_id).first()
