"""What can be overridden: the files of Kestrel and its plugins, by their name in the folder."""

from difflib import get_close_matches
from pathlib import Path

from django.apps import apps
from django.conf import settings

from kestrel.core.override_folder import overrides

# For a supplier's own pieces, which its templates include and its layouts import.
OWN = ("templates/own/", "documents/own/")
PICTURES_AND_FONTS = (".png", ".jpg", ".jpeg", ".webp", ".svg", ".ttf", ".otf")


def originals(*, libraries: bool = True) -> dict[str, Path]:
    """With `libraries` also the templates of Django's admin and the like."""
    found = {}
    for app in reversed(list(apps.get_app_configs())):
        if not (libraries or app.name.startswith(("kestrel.", "apps.", *settings.PLUGINS))):
            continue
        root = Path(app.path)
        for path in [*root.glob("templates/**/*.*"), *root.glob("documents/*.typ")]:
            found[path.relative_to(root).as_posix()] = path
    return found


def catalogs() -> list[str]:
    return [f"locale/{code}.po" for code, _ in settings.LANGUAGES]


def advice_on(unknown: str) -> str:
    """For a name that Kestrel does not have: the nearest that it does."""
    known = [*originals(), *catalogs()]
    same = [each for each in known if each.endswith(f"/{unknown.rpartition('/')[2]}")]
    near = get_close_matches(unknown, same or known, n=1, cutoff=0 if same else 0.7)
    return f"Did you mean {near[0]}?" if near else "`kestrel overrides` lists the names."


def strays() -> list[str]:
    """The files in the folder that nothing would ever read."""
    known = {*originals(), *catalogs()}
    return [
        name
        for name in overrides().files
        if name not in known
        and not name.startswith((*OWN, "static/", "README"))
        and not (name.startswith("documents/") and name.lower().endswith(PICTURES_AND_FONTS))
    ]
