from collections.abc import Iterator

from kestrel.core.registry import REGISTRIES
from kestrel.plugins.installed import package_of, plugins
from kestrel.plugins.models import Addition


def additions() -> Iterator[Addition]:
    """What the installed plugins declare. These are not saved."""
    for plugin in plugins():
        for kind, registry in REGISTRIES.items():
            for name in registry.declared_in(plugin.module):
                yield Addition(kind=kind, name=name, package=package_of(plugin))


def needs_of(addition: Addition) -> list[str]:
    """The data that cannot do without it."""
    return [found for find in REGISTRIES[addition.kind].needs if (found := find(addition.name))]
