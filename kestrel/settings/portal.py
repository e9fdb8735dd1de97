"""The portal and joining. See docs/reference/portal.md and docs/reference/joining.md."""

from datetime import timedelta

from .environment import env

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("nl", "Nederlands")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600

# Whether customers are mailed their usage and cost after each month. Each can also opt out.
KESTREL_MONTHLY_MAIL = env.bool("KESTREL_MONTHLY_MAIL", default=True)
# The lowest instalment that a customer may choose, as a percentage of the advised one.
KESTREL_INSTALMENT_MIN_PERCENT = env.int("KESTREL_INSTALMENT_MIN_PERCENT", default=80)
# The highest instalment that they may choose, likewise.
KESTREL_INSTALMENT_MAX_PERCENT = env.int("KESTREL_INSTALMENT_MAX_PERCENT", default=200)
# Whether anyone can sign up at `/join/`. It shows every product that is on offer, so check those
# when you upgrade.
KESTREL_JOIN = env.bool("KESTREL_JOIN", default=True)
# How many sign-ups one network address may make in an hour. Its pages and files go by this too.
KESTREL_SIGNUPS_PER_HOUR = env.int("KESTREL_SIGNUPS_PER_HOUR", default=10)
# This many days before a fixed term ends, 92 at most, its customer is mailed an offer. 0 is never.
KESTREL_RENEWAL_DAYS = env.int("KESTREL_RENEWAL_DAYS", default=60)
# Set by `kestrel demo`, and never by you: it shows a visitor the mail of any address they type.
KESTREL_IS_DEMO = env.bool("KESTREL_IS_DEMO", default=False)

LOGIN_URL = "portal:login"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
    "apps.portal.logins.CustomerBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
# For how many days the link in an invitation or a password reset works.
PASSWORD_RESET_TIMEOUT = env.int("KESTREL_LOGIN_LINK_DAYS", default=3) * 24 * 3600

# After this many wrong passwords, in the portal or the admin, an account is paused.
AXES_FAILURE_LIMIT = env.int("KESTREL_LOGIN_ATTEMPTS", default=5)
# How long that pause lasts.
AXES_COOLOFF_TIME = timedelta(minutes=env.int("KESTREL_LOGIN_PAUSE_MINUTES", default=15))
# Counted per account, where axes advises per address: a guesser can change addresses, and behind
# a proxy all customers share one.
AXES_LOCKOUT_PARAMETERS = ["username"]
SILENCED_SYSTEM_CHECKS = ["axes.W006"]
AXES_USERNAME_CALLABLE = "apps.portal.logins.guessed_account"
AXES_LOCKOUT_TEMPLATE = "portal/login/locked.html"
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True
AXES_VERBOSE = False
AXES_ENABLE_ADMIN = False

CONTENT_SECURITY_POLICY = {
    "EXCLUDE_URL_PREFIXES": ["/api/"],
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    },
}
