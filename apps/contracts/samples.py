from datetime import date

from kestrel.previews.declaring import mail_sample
from kestrel.previews.made_up import ADDRESS, CONNECTION, DAY, MANDATE, PRODUCT, worded

MOVE = {
    "move": {"move_out_on": DAY, "move_in_on": date(2027, 2, 22)},
    "old": ADDRESS,
    "new": "Dorpsweg 3, 3981 AA Bunnik",
    "ending": [CONNECTION | {"commodity": "gas", "unit": "m³"}],
    "staying": [],
}

mail_sample(
    "bank_account_changed",
    "When a customer's IBAN has changed.",
    mandate=MANDATE,
    under_way=[
        worded(
            "A debit of €95.00 is already on its way, from your former account.",
            "Een incasso van € 95,00 is al onderweg, van uw vorige rekening.",
        )
    ],
)
mail_sample("move_planned", "When a move is announced or changed.", **MOVE)
mail_sample("move_completed", "When a move is done.", **MOVE)
mail_sample(
    "move_canceled",
    "When a move is called off, or has failed.",
    **MOVE,
    not_connected=False,
    has_failed=False,
    had_begun=False,
    open_until=None,
)
mail_sample(
    "price_withdrawn", "When an announced price change is off.", product=PRODUCT, starts_on=DAY
)
mail_sample(
    "administrator_appointed",
    "To an administrator, when staff have noted them.",
    mandate=MANDATE,
)
