"""Why a bank sends a payment back."""

from django.utils.translation import gettext_lazy as _

REASONS = {
    "AC01": _("Wrong account number"),
    "AC04": _("Account closed"),
    "AC06": _("Account blocked"),
    "AG01": _("This account allows no direct debits"),
    "AM04": _("Insufficient funds"),
    "AM05": _("Collected twice"),
    "BE04": _("The creditor's address is missing or wrong"),
    "MD01": _("No mandate"),
    "MD02": _("Mandate details missing"),
    "MD06": _("Taken back by the account holder"),
    "MD07": _("Account holder has died"),
    "MS02": _("Refused by the account holder"),
    "MS03": _("No reason given"),
    "SL01": _("Blocked by a setting at the account holder's bank"),
}

ACCOUNT_GONE = {"AC01", "AC04"}

# Debiting under the same mandate again cannot succeed.
ENDS_THE_MANDATE = ACCOUNT_GONE | {"AG01", "MD01", "MD07"}

# The customer or their bank said no to this debit, so a person decides on another.
REFUSED = {"BE04", "MD06", "MS02", "SL01"}


def in_words(code: str) -> str:
    return f"{REASONS[code]} ({code})" if code in REASONS else code
