"""These are in `snapshots`; they stay importable from here."""

from apps.billing.operations.snapshots import Snapshots as Freezer
from apps.billing.operations.snapshots import basis_of

__all__ = ["Freezer", "basis_of"]
