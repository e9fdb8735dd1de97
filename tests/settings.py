from kestrel.settings import *  # noqa: F403

SECRET_KEY = "only for tests"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # look files up when asked, instead of listing them for every test
DATABASES["default"].pop("PRIVATE_IN", None)  # noqa: F405 (tests never touch the real data folder)
