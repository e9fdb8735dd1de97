from django.apps import AppConfig


class MailConfig(AppConfig):
    name = "kestrel.mail"
    label = "mail"
    verbose_name = "Mail"
