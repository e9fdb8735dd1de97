from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _


class SigningForm(forms.Form):
    """The last step of signing up, and of changing product."""

    consent = forms.BooleanField(
        label=_("You may read my meter every quarter of an hour"),
        help_text=_("You then see your use through the day. You can take this back at any time."),
        required=False,
        error_messages={"required": _("Prices by the time of day cannot do without this.")},
    )
    terms = forms.BooleanField(
        label=_("I agree to these prices and terms"),
        error_messages={"required": _("Tick this to agree.")},
    )

    def __init__(self, data: Any, *, needs_consent: bool) -> None:
        super().__init__(data)
        if needs_consent:
            self.fields["consent"].required = True
            self.fields["consent"].help_text = _("Prices by the time of day need this.")
