from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from kestrel.access.models import Token
from kestrel.access.tokens import find_token


def token(*arguments):
    output = StringIO()
    call_command("token", *arguments, stdout=output)
    return output.getvalue()


def test_a_new_token_is_printed_alone_and_stored_only_as_a_hash(db):
    (secret,) = token("create", "meters", "--scope", "upload").splitlines()

    assert find_token(secret).scope == "upload"
    assert secret not in str(Token.objects.values().get())


def test_a_revoked_token_stops_working(db):
    secret = token("create", "meters").strip()

    token("revoke", "meters")

    assert find_token(secret) is None
    assert token("list") == "meters\tadmin\trevoked\n"


def test_a_token_for_a_mistyped_ean_is_refused(db):
    with pytest.raises(CommandError, match="'8716' is not an EAN"):
        token("create", "meter", "--ean", "8716")
