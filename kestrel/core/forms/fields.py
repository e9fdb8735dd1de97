from typing import Any

from django import forms


class PlainDecimalField(forms.DecimalField):
    """Python alone would read "1_300" as 1300."""

    def to_python(self, value: Any) -> Any:
        if "_" in str(value):
            raise forms.ValidationError(self.error_messages["invalid"], code="invalid")
        return super().to_python(value)
