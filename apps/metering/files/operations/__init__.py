from apps.metering.files.layouts import declare_layout
from apps.metering.files.meter_layouts import OWN_LAYOUTS

from .importing import import_file, import_telegrams
from .layouts import delete_layout, save_layout
from .previews import (
    accept_preview,
    describe_file,
    keep_to_describe,
    preview_file,
    try_layout,
    waiting_file,
)

__all__ = [
    "OWN_LAYOUTS",
    "accept_preview",
    "declare_layout",
    "delete_layout",
    "describe_file",
    "import_file",
    "import_telegrams",
    "keep_to_describe",
    "preview_file",
    "save_layout",
    "try_layout",
    "waiting_file",
]
