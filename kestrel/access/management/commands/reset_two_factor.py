from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import CommandParser

from kestrel.access import two_factor
from kestrel.core.commands import KestrelCommand
from kestrel.core.refusals import NotFound


class Command(KestrelCommand):
    help = "Let a member of staff who lost their phone log in with their password alone."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        if not (user := User.objects.filter(username=username).first()):
            raise NotFound(f"Nobody has the username {username!r}.")
        two_factor.switch_off(user)
        self.stdout.write(f"Two-factor login is off for {username}.")
