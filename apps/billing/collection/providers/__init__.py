"""Payment providers. Declare one by subclassing `Provider`, in a module that is loaded at start."""

from . import mollie
from .interface import (
    PROVIDERS,
    Checkout,
    Provider,
    ProviderFailed,
    ProviderRefused,
    Report,
    Settlement,
    Started,
    check_choice,
    chosen_provider,
)

__all__ = [
    "PROVIDERS",
    "Checkout",
    "Provider",
    "ProviderFailed",
    "ProviderRefused",
    "Report",
    "Settlement",
    "Started",
    "check_choice",
    "chosen_provider",
    "mollie",
]
