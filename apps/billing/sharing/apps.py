from django.apps import AppConfig


class SharingConfig(AppConfig):
    name = "apps.billing.sharing"
    label = "sharing"
    verbose_name = "Energy sharing"

    def ready(self) -> None:
        from apps.billing.sharing.checks import refuse_to_stop_reading
        from apps.contracts.operations.consents import consent_ending

        consent_ending.connect(refuse_to_stop_reading)
