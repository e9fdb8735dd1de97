from django import forms
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.db.models import ManyToManyField, QuerySet
from django.http import HttpRequest
from django_otp import user_has_device
from django_otp.plugins.otp_totp import admin as totp_admin

from kestrel.access import two_factor
from kestrel.core.modeladmin import KestrelAdmin, button

# The device's own page would show its key; ours has a reset button instead.
admin.site.unregister([User, Group, totp_admin.TOTPDevice])


@admin.register(User)
class StaffAdmin(KestrelAdmin[User], auth_admin.UserAdmin[User]):
    """Staff only. A customer's login is managed from the customer's page."""

    list_display = ["username", "email", "roles", "is_superuser", "is_active", "last_login"]
    list_filter = ["groups", "is_active"]
    readonly_fields = ["last_login"]
    fieldsets = [
        (
            None,
            {"fields": ["username", "password", "first_name", "last_name", "email", "last_login"]},
        ),
        ("Access", {"fields": ["is_active", "groups", "is_superuser"]}),
    ]
    filter_horizontal = []
    formfield_overrides = {ManyToManyField: {"widget": forms.CheckboxSelectMultiple}}

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).filter(is_staff=True).prefetch_related("groups")

    def save_model(self, request: HttpRequest, user: User, form: object, change: bool) -> None:
        user.is_staff = True
        user.save()

    def roles(self, user: User) -> str:
        return ", ".join(group.name for group in user.groups.all())

    @button("Reset two-factor login", when=user_has_device)
    def reset_two_factor(self, request: HttpRequest, user: User) -> str:
        """They can then log in with their password alone, and set up another phone."""
        two_factor.switch_off(user)
        return f"Two-factor login is off for {user}."


@admin.register(Group)
class RoleAdmin(KestrelAdmin[Group], auth_admin.GroupAdmin):
    pass
