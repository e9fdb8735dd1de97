"""A payment provider. A real one would call its API in both methods."""

from django.utils import timezone

from kestrel import sdk


class PlayMoney(sdk.Provider):
    """Every payment succeeds at once, so it is for trying out only."""

    name = "play_money"
    method = "Play money"

    def start(self, checkout: sdk.Checkout) -> sdk.Started:
        return sdk.Started(reference=checkout.key, checkout_url=checkout.return_url)

    def report(self, reference: str) -> sdk.Report:
        return sdk.Report(status=sdk.OnlinePayment.Status.PAID, paid_on=timezone.localdate())

    def is_practice(self) -> bool:
        return True
