from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from kestrel.core.commands import KestrelCommand
from kestrel.core.override_folder import overrides
from kestrel.core.refusals import Refusal
from kestrel.overrides.originals import advice_on, catalogs, originals
from kestrel.overrides.translations import blank_catalog

FOR_STAFF = ("templates/admin/", "templates/registration/", "templates/demo/")


class Command(KestrelCommand):
    help = "List the files that can be overridden, or copy one to the override folder."
    checks_first = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", nargs="?", help="the file to copy, as the list has it")
        parser.add_argument("--show", action="store_true", help="print Kestrel's own instead")

    def handle(self, *args: Any, name: str | None, show: bool, **options: Any) -> None:
        if name is None:
            for each in sorted([*originals(libraries=False), *catalogs()]):
                if each in overrides().files:
                    self.stdout.write(f"{each}  (overridden)")
                elif not each.startswith(FOR_STAFF):
                    self.stdout.write(each)
        elif show:
            self.stdout.write(_original(name), ending="")
        else:
            self.stdout.write(f"Copied to {_copy(name)}. Edit it, and run `kestrel check`.")


def _original(name: str) -> str:
    if name in catalogs():
        return blank_catalog(name.removeprefix("locale/").removesuffix(".po"))
    if name not in (known := originals()):
        raise Refusal(f"Kestrel has no file {name}. {advice_on(name)}")
    return known[name].read_text("utf-8")


def _copy(name: str) -> str:
    if not settings.KESTREL_OVERRIDES:
        raise Refusal("Set KESTREL_OVERRIDES to a folder first.")
    text, target = _original(name), settings.KESTREL_OVERRIDES / name
    if target.exists():
        raise Refusal(f"{target} exists already. --show prints Kestrel's own.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text, "utf-8")
    except OSError as error:
        raise Refusal(f"{target} cannot be written: {error.strerror}.") from None
    return str(target)
