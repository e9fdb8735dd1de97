"""Every change that the portal makes itself."""

from .logins import NoEmailAddress, create_login, invite, lift_login_pause, request_new_password
from .monthly_mail import send_monthly_mail
from .preferences import set_preferences
from .readings import ask_for_readings, enter_reading
from .summaries import follow_readings, rebuild_summaries, summarise

__all__ = [
    "NoEmailAddress",
    "ask_for_readings",
    "create_login",
    "enter_reading",
    "follow_readings",
    "invite",
    "lift_login_pause",
    "rebuild_summaries",
    "request_new_password",
    "send_monthly_mail",
    "set_preferences",
    "summarise",
]
