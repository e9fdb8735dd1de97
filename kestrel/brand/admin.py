from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from kestrel.brand import operations
from kestrel.brand.logos import Picture, read_logo
from kestrel.brand.models import COLOURS, Brand
from kestrel.core.modeladmin import KestrelAdmin, button, panel
from kestrel.core.refusals import Refusal

LINKS = ["terms_url", "privacy_url", "complaints_url", "accessibility_url"]


class BrandForm(forms.ModelForm[Brand]):
    new_logo = forms.FileField(
        required=False,
        widget=forms.FileInput({"accept": "image/png,image/jpeg,image/webp"}),
        help_text="A PNG, JPEG or WebP that shows well on white, best 180 pixels high or more.",
    )

    def clean_new_logo(self) -> Picture | None:
        try:
            return read_logo(file) if (file := self.cleaned_data["new_logo"]) else None
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None

    def full_clean(self) -> None:
        super().full_clean()
        if self.errors and self.files and "new_logo" not in self.errors:
            self.add_error("new_logo", "Choose the logo again: a browser forgets it.")


@admin.register(Brand)
class BrandAdmin(KestrelAdmin[Brand]):
    form = BrandForm
    fieldsets = [
        (None, {"fields": ["name", "new_logo", "logo_has_name"]}),
        ("Colours", {"fields": [*COLOURS]}),
        ("Legal links", {"fields": [*LINKS]}),
    ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return super().has_add_permission(request) and not Brand.objects.exists()

    def has_delete_permission(self, request: HttpRequest, obj: Brand | None = None) -> bool:
        return obj is not None and request.user.has_perm("brand.delete_brand")

    def get_fieldsets(self, request: HttpRequest, obj: Brand | None = None) -> Any:
        if obj and not self.has_change_permission(request, obj):
            return [(None, {"fields": ["name"]}), *self.fieldsets[1:]]
        return self.fieldsets

    def save_model(self, request: HttpRequest, obj: Brand, form: Any, change: bool) -> None:
        operations.set_brand(obj, logo=form.cleaned_data["new_logo"])
        form.cleaned_data["new_logo"] = request.FILES.get("new_logo")  # for the staff log

    @panel("admin/brand/look.html")
    def look(self, request: HttpRequest, brand: Brand) -> dict[str, Any]:
        return {"original": Brand.objects.get()}  # as saved, whatever the form holds

    @button("Remove the logo", when=lambda brand: bool(brand.logo_id))
    def remove_logo(self, request: HttpRequest, brand: Brand) -> str:
        """The name takes its place. What was sent keeps the logo."""
        brand.logo = None
        operations.set_brand(brand)
        return "The logo is removed."
