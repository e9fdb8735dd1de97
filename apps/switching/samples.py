from kestrel.previews.declaring import mail_sample
from kestrel.previews.made_up import ADDRESS, CONTRACT, DAY

END = {"contract": CONTRACT["pk"], "address": ADDRESS, "on": DAY}

mail_sample("notice_received", "When a customer gives notice.", **END)
mail_sample("notice_moved", "When the market gives another last day.", **END)
mail_sample("notice_refused", "When the market does not confirm a notice.", **END)
mail_sample("occupant_displaced", "When someone else moves in at a customer's address.", **END)
mail_sample("occupant_stays", "When whoever was to move in has withdrawn.", **END)
mail_sample(
    "signup_rejected",
    "When the market rejects a sign-up.",
    address=ADDRESS,
    failed=["gas"],
    signup={"status": "confirmed"},
)
mail_sample(
    "signup_withdrawn",
    "When a sign-up is withdrawn.",
    address=ADDRESS,
    was_supplied=False,
    going_on=[],
)
