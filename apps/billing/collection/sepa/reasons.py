"""Why a bank sends a payment back."""

REASONS = {
    "AC01": "Wrong account number",
    "AC04": "Account closed",
    "AC06": "Account blocked",
    "AG01": "This account allows no direct debits",
    "AM04": "Insufficient funds",
    "AM05": "Collected twice",
    "MD01": "No mandate",
    "MD02": "Mandate details missing",
    "MD06": "Taken back by the account holder",
    "MD07": "Account holder has died",
    "MS02": "Refused by the account holder",
    "MS03": "No reason given",
    "SL01": "Blocked by a setting at the account holder's bank",
}

ACCOUNT_GONE = {"AC01", "AC04"}

# Debiting under the same mandate again cannot succeed.
ENDS_THE_MANDATE = ACCOUNT_GONE | {"AG01", "MD01", "MD07"}


def in_words(code: str) -> str:
    return f"{REASONS[code]} ({code})" if code in REASONS else code
