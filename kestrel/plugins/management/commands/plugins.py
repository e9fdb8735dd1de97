from typing import Any

from kestrel.core.commands import KestrelCommand
from kestrel.plugins.installed import package_of, plugins
from kestrel.plugins.queries import additions


class Command(KestrelCommand):
    help = "List the installed plugins, and what each adds."
    checks_first = False

    def handle(self, *args: Any, **options: Any) -> None:
        lines = []
        for package in dict.fromkeys(map(package_of, plugins())):
            added = [f"  {each}" for each in additions() if each.package == package]
            lines += [package, *(added or ["  nothing: charges and the like go in its plugin.py"])]
        self.stdout.write("\n".join(lines) or "No plugins are installed.")
