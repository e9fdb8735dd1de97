from apps.metering.files.layouts import OWN_LAYOUTS

from .importing import import_file, import_telegrams
from .previews import accept_preview, preview_file

__all__ = ["OWN_LAYOUTS", "accept_preview", "import_file", "import_telegrams", "preview_file"]
