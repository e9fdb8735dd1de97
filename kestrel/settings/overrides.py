"""A supplier's own files."""

from pathlib import Path

from .environment import env

# The folder whose templates, layouts, translations and static files come before Kestrel's own.
_folder = env.str("KESTREL_OVERRIDES", default="")
KESTREL_OVERRIDES = Path(_folder).expanduser().resolve() if _folder else None

_static = KESTREL_OVERRIDES and KESTREL_OVERRIDES / "static"
STATICFILES_DIRS = [_static] if _static and _static.is_dir() else []
