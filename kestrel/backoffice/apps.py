from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps


class BackofficeConfig(AppConfig):
    default = True
    name = "kestrel.backoffice"
    label = "backoffice"
    verbose_name = "Back office"


class AdminConfig(admin_apps.AdminConfig):
    default = False
    default_site = "kestrel.backoffice.site.KestrelSite"
