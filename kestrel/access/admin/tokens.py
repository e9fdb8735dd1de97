from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from kestrel.access.models import Scope, Token
from kestrel.access.tokens import create_token, revoke_tokens
from kestrel.core.modeladmin import ReadOnlyAdmin, button


class NewTokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="Who or what will use it.")
    scope = forms.ChoiceField(choices=Scope.choices)
    eans = forms.CharField(
        label="EANs",
        required=False,
        widget=forms.Textarea({"rows": 4}),
        help_text="One on a line, to limit the token to those connections.",
    )


@admin.register(Token)
class TokenAdmin(ReadOnlyAdmin[Token]):
    list_display = ["name", "scope", "limited_to", "created_at", "revoked_at"]
    list_filter = ["scope"]
    search_fields = ["name", "eans"]

    def limited_to(self, token: Token) -> str:
        return f"{len(token.eans)} EANs" if len(token.eans) > 1 else "".join(token.eans)

    @button("New token", on="list", form=NewTokenForm, permission="add")
    def create(self, request: HttpRequest, *, name: str, scope: str, eans: str) -> HttpResponse:
        secret = create_token(name=name, scope=Scope(scope), eans=eans.split(), now=timezone.now())
        context: dict[str, Any] = {"title": f"Token “{name}”", "opts": self.opts, "secret": secret}
        context |= self.admin_site.each_context(request)
        return render(request, "admin/access/new_token.html", context)

    @button("Revoke", on="selection")
    def revoke(self, request: HttpRequest, tokens: QuerySet[Token]) -> str:
        """Whatever uses these tokens is refused from its next request on."""
        return f"Revoked {revoke_tokens(tokens, now=timezone.now())}."
