from .arrears import (
    coming_decisions,
    contracts_to_end,
    endings_for_debt,
    endings_to_review,
    path,
    paths,
    paths_under_way,
    to_signal,
)
from .notes import due_notes, open_notes
from .post import letters_to_post, postal_addresses, runs_to_post
from .printing import print_file
from .signals import SIGNAL_COLUMNS, signal_rows

__all__ = [
    "SIGNAL_COLUMNS",
    "coming_decisions",
    "contracts_to_end",
    "due_notes",
    "endings_for_debt",
    "endings_to_review",
    "letters_to_post",
    "open_notes",
    "path",
    "paths",
    "paths_under_way",
    "postal_addresses",
    "print_file",
    "runs_to_post",
    "signal_rows",
    "to_signal",
]
