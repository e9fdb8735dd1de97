from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from kestrel.access.models import Scope, Token
from kestrel.access.tokens import create_token, revoke_tokens
from kestrel.core.commands import KestrelCommand
from kestrel.core.refusals import NotFound


class Command(KestrelCommand):
    help = "Create, list and revoke API tokens."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="print a new token")
        create.add_argument("name")
        create.add_argument("--scope", choices=Scope.values, help="admin, or upload with --ean")
        create.add_argument("--ean", action="append", default=[], help="limit it to this EAN")
        actions.add_parser("list", help="show the tokens, without their secrets")
        actions.add_parser("revoke", help="revoke the tokens of this name").add_argument("name")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        getattr(self, f"_{action}")(**options)

    def _create(self, *, name: str, scope: str | None, ean: list[str], **options: Any) -> None:
        chosen = Scope(scope or (Scope.UPLOAD if ean else Scope.ADMIN))
        self.stdout.write(create_token(name=name, scope=chosen, eans=ean, now=timezone.now()))

    def _list(self, **options: Any) -> None:
        for token in Token.objects.order_by("pk"):
            state = "revoked" if token.revoked_at else "valid"
            self.stdout.write("\t".join([token.name, token.scope, state, *token.eans]))

    def _revoke(self, *, name: str, **options: Any) -> None:
        if not (count := revoke_tokens(Token.objects.filter(name=name), now=timezone.now())):
            raise NotFound(f"No valid token is named {name!r}.")
        self.stdout.write(f"Revoked {count}.")
