"""The customer portal: logging in, languages and its content security policy."""

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("nl", "Nederlands")]
