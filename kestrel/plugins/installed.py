"""The settings ask this, so it cannot use Django."""

from importlib.metadata import EntryPoint, entry_points

GROUP = "kestrel.plugins"


def plugins() -> list[EntryPoint]:
    """The value of each is a package that is a Django app."""
    return sorted(entry_points(group=GROUP), key=lambda each: each.name)


def package_of(plugin: EntryPoint) -> str:
    """As pip knows it."""
    return f"{plugin.dist.name} {plugin.dist.version}" if plugin.dist else plugin.name
