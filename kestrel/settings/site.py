"""The site. See docs/how-to/deployment.md."""

from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext

from kestrel.plugins.installed import plugins

from .environment import env

django_stubs_ext.monkeypatch()

# The address that people reach this installation at: the allowed host, and the start of links in
# mail. Without it, `kestrel serve` takes the address that it listens at.
KESTREL_URL = env.str("KESTREL_URL", default="http://127.0.0.1:8000").rstrip("/")

# Django's error pages. Never on a server that others reach.
DEBUG = env.bool("KESTREL_DEBUG", default=False)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", urlsplit(KESTREL_URL).hostname]

PLUGINS = [each.module for each in plugins()]

INSTALLED_APPS = [
    "kestrel.plugins",  # first, so that the others find what plugins declare
    "kestrel.backoffice",
    "kestrel.backoffice.takeover",
    "kestrel.demo",
    "apps.portal",
    "apps.switching",
    "apps.desk",
    "apps.billing.collection",
    "apps.billing.reports",
    "apps.billing",
    "apps.billing.ledger",
    "apps.billing.market",
    "apps.billing.sharing",
    "apps.billing.fuel_mix",
    "apps.metering.files",
    "apps.metering.leaving",
    "apps.metering.p4",
    "apps.metering",
    "apps.contracts",
    *PLUGINS,
    "kestrel.previews",
    "kestrel.overrides",
    "kestrel.access",
    "kestrel.mail",
    "kestrel.brand",
    "kestrel.events.sagas",
    "kestrel.events",
    "kestrel.embedded",
    "kestrel.core",
    "kestrel.backoffice.apps.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_otp",
    "django_otp.plugins.otp_totp",
    "ninja",
    "pgtrigger",
]

MIDDLEWARE = [
    "kestrel.core.bodies.ForgetBodyMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "kestrel.events.monitoring.tracing.CorrelationMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_otp.middleware.OTPMiddleware",
    "kestrel.access.two_factor.TwoFactorMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "csp.middleware.CSPMiddleware",
    "kestrel.backoffice.middleware.AdminMiddleware",
    "axes.middleware.AxesMiddleware",
    "kestrel.access.submissions.SubmitOnceMiddleware",
    "kestrel.core.problems.ProblemMiddleware",
    "kestrel.access.form_limit.FormLimitMiddleware",
    "kestrel.access.rate_limit.RateLimitMiddleware",
    "kestrel.access.idempotency.IdempotencyMiddleware",
]

ROOT_URLCONF = "kestrel.urls"
WSGI_APPLICATION = "kestrel.wsgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

_LOADERS = ["kestrel.overrides.loader.Loader", "django.template.loaders.app_directories.Loader"]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "OPTIONS": {
            "loaders": [("django.template.loaders.cached.Loader", _LOADERS)],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["kestrel.core.templatetags.notation"],
        },
    }
]

# What "local" means. Set it before the first reading: days are stored by it.
TIME_ZONE = env.str("KESTREL_TIME_ZONE", default="Europe/Amsterdam")
USE_TZ = True
LOCALE_PATHS = [Path(__file__).parents[1] / "locale"]
FORMAT_MODULE_PATH = "kestrel.backoffice.formats"

# Served straight from the installed packages, so there is no collectstatic step.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

# The size of a JSON body.
DATA_UPLOAD_MAX_MEMORY_SIZE = env.int("KESTREL_MAX_BODY_MB", default=32) * 2**20

# How long `kestrel serve` waits for a client that sends or reads next to nothing.
KESTREL_CLIENT_TIMEOUT_SECONDS = env.int("KESTREL_CLIENT_TIMEOUT_SECONDS", default=60)
