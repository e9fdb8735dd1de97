"""Every change that the portal makes itself."""

from .agreements import welcome
from .choices import change_product, give_notice, send_renewal_offers, withdraw
from .joining import confirm_address, erase_old_drafts, keep_answers, mail_check, sign_draft
from .logins import NoEmailAddress, create_login, invite, lift_login_pause, request_new_password
from .monthly_mail import send_monthly_mail
from .preferences import set_preferences
from .readings import ask_for_readings, enter_reading
from .summaries import follow_readings, rebuild_summaries, summarise

__all__ = [
    "NoEmailAddress",
    "ask_for_readings",
    "change_product",
    "confirm_address",
    "create_login",
    "enter_reading",
    "erase_old_drafts",
    "follow_readings",
    "give_notice",
    "invite",
    "keep_answers",
    "lift_login_pause",
    "mail_check",
    "rebuild_summaries",
    "request_new_password",
    "send_monthly_mail",
    "send_renewal_offers",
    "set_preferences",
    "sign_draft",
    "summarise",
    "welcome",
    "withdraw",
]
