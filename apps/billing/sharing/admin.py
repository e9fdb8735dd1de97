import re
from collections.abc import Callable
from datetime import date
from decimal import Decimal, InvalidOperation
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils import timezone

from apps.billing.admin.consequences import counted, how_far
from apps.billing.queries import effects
from apps.billing.queries.shared import typical_years
from apps.billing.sharing import operations, pools
from apps.billing.sharing.models import GroupPrice, Member, SharingGroup
from apps.billing.sharing.schemas import GroupChange, GroupForm, SharesForm
from apps.contracts.admin.base import WIDGETS, OperatedAdmin, TimelineInline, filled_in
from apps.contracts.models import Contract
from kestrel.core import notation
from kestrel.core.forms import Consequence, rehearsing
from kestrel.core.modeladmin import ReadOnlyAdmin, button, consequence_of, day_field, panel

LINE = re.compile(r"(\d{18})[\s;,:]+(\S+?)\s*(%?)")
HIGHEST_USUAL_PRICE = 1


class SharesField(forms.CharField):
    """As two columns paste from a spreadsheet."""

    widget = forms.Textarea({"rows": 8})

    def clean(self, value: Any) -> list[dict[str, object]]:
        lines = [line.strip() for line in super().clean(value).splitlines()]
        return [self._member(number, line) for number, line in enumerate(lines, 1) if line]

    def _member(self, number: int, line: str) -> dict[str, object]:
        ean, text, percent = found.groups() if (found := LINE.fullmatch(line)) else ("", "", "")
        if text.lower() == "leaves":
            return {"ean": ean, "share": None}
        try:
            return {"ean": ean, "share": Decimal(text.replace(",", ".")) / (100 if percent else 1)}
        except InvalidOperation:
            raise forms.ValidationError(
                f"Line {number} is not an EAN of 18 digits and a share, such as 0.25 or 25%."
            ) from None


class NewGroupForm(forms.ModelForm[SharingGroup]):
    id = forms.CharField(required=False, help_text="Leave empty to have one made up.")
    price = forms.DecimalField(help_text="Per kWh, in euros without tax and VAT.")
    shares = SharesField(
        help_text="A line per member: its EAN and its share, such as 0.25 or 25%. "
        "A member that only produces has 0."
    )


class NewSharesForm(forms.Form):
    starts_on = day_field("From")
    members = SharesField(
        help_text="A line for each member that joins or changes: its EAN and its share, such as "
        "0.25 or 25%. For one that leaves, its EAN and the word leaves."
    )


class PriceInline(TimelineInline):
    model = GroupPrice
    fields = ("starts_on", "price")
    verbose_name_plural = "prices, in euros without tax and VAT"


@admin.register(SharingGroup)
class GroupAdmin(OperatedAdmin[SharingGroup]):
    list_display = ("id", "name", "starts_on", "ends_on")
    search_fields = ("id", "name")
    ordering = ("id",)
    fixed_once_added = ("id", "starts_on")
    formfield_overrides = WIDGETS

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **options: Any) -> Any:
        options["form"] = self.form if obj else NewGroupForm
        return super().get_form(request, obj, *args, **options)

    def get_fields(self, request: HttpRequest, obj: SharingGroup | None = None) -> Any:
        return [*self.list_display, *([] if obj else ["price", "shares"])]

    def get_inlines(self, request: HttpRequest, obj: SharingGroup | None = None) -> list[Any]:
        return [PriceInline] if obj else []

    def add(self, values: dict[str, Any]) -> SharingGroup:
        form = filled_in(GroupForm, values | {"members": values["shares"]})
        return operations.add_groups([form], today=timezone.localdate())[0]

    def change(self, row: SharingGroup, values: dict[str, Any]) -> None:
        operations.change_group(row.pk, filled_in(GroupChange, values), today=timezone.localdate())

    @panel("admin/sharing/members.html")
    def typical_year(self, request: HttpRequest, group: SharingGroup) -> dict[str, Any]:
        years = typical_years(group, today=timezone.localdate())
        return {"years": years, "lacking": pools.lacking(group.pk), "most": effects.SAMPLE}

    @button("Set shares", form=NewSharesForm)
    def set_shares(self, request: HttpRequest, group: SharingGroup, **values: Any) -> str:
        """From this day on, in place of what these members had. The others keep their shares."""
        form = filled_in(SharesForm, values)
        operations.set_shares(group.pk, form, today=timezone.localdate())
        return f"The shares from {notation.day(form.starts_on)} are set."

    @button("Remove")
    def remove(self, request: HttpRequest, group: SharingGroup) -> HttpResponseBase:
        """For a group that was entered by mistake: what it has shared is taken back. To end a
        group, give it a last day instead."""
        operations.remove_group(group.pk)
        self.message_user(request, f"{group} is removed.")
        return redirect("admin:sharing_sharinggroup_changelist")

    @consequence_of("add", "save", "set_shares", "remove")
    def in_money(
        self, request: HttpRequest, row: SharingGroup | None, act: Callable[[], Any], **values: Any
    ) -> Consequence:
        today, said, group_id = timezone.localdate(), Consequence(""), row.pk if row else None
        concerned, stated = set(_contracts_of(group_id)), _stated(group_id)
        with rehearsing(request):  # Who is concerned shows only afterwards.
            group_id = getattr(act(), "pk", group_id)
            concerned |= set(_contracts_of(group_id))
            if group := SharingGroup.objects.filter(pk=group_id).first():
                for day, price in sorted(_stated(group_id) - stated):
                    said += how_far(day) + _in_cents(price)
                if "starts_on" in values:
                    said += how_far(values["starts_on"])
                said += _typical_year(group)
            sample = sorted(concerned)[: effects.SAMPLE]
            after = effects.due_on(sample, until=today, today=today)
        before = effects.due_on(sample, until=today, today=today)
        if (extra := after.total - before.total) or after.count != before.count:
            whose = f"{len(sample)} of the members" if len(concerned) > len(sample) else "members"
            said += Consequence(
                f"The next bill run charges {whose} {notation.euros(abs(extra))} "
                f"{'more' if extra > 0 else 'less'} in all, on {counted(after.count, 'invoice')}.",
                unusual=group is None,
            )
        if held := [each for each in after.holds if each not in before.holds]:
            said += Consequence(f"Some billing will be held: {notation.spelt_out(held[0])}")
        return said


@admin.register(Member)
class MemberAdmin(ReadOnlyAdmin[Member]):
    list_display = ("connection", "customer", "group", "part", "starts_on", "ends_on")
    list_select_related = ("connection", "customer", "group")
    search_fields = ("connection__ean__exact", "customer__id__exact", "group__id__exact")
    fields = list_display

    @admin.display(description="Share", ordering="share")
    def part(self, member: Member) -> str:
        return notation.percent(member.share)


def _contracts_of(group_id: str | None) -> "QuerySet[Contract, str]":
    own = Member.objects.filter(connection=OuterRef("connection"), customer=OuterRef("customer"))
    return Contract.objects.filter(Exists(own.filter(group=group_id))).values_list("pk", flat=True)


def _stated(group_id: str | None) -> set[tuple[date, Decimal]]:
    """Its prices with their days, and its end."""
    ends = SharingGroup.objects.filter(pk=group_id).exclude(ends_on=None)
    prices = GroupPrice.objects.filter(group=group_id).values_list("starts_on", "price")
    return {*prices, *((each.ends_on, Decimal(0)) for each in ends if each.ends_on)}


def _in_cents(price: Decimal) -> Consequence:
    is_high = price > HIGHEST_USUAL_PRICE
    text = f"A kWh costs {notation.euros(price)} from then. Was that meant in cents?"
    return Consequence(text if is_high else "", is_high)


def _typical_year(group: SharingGroup) -> Consequence:
    years = typical_years(group, today=timezone.localdate())
    gains = [each.gain for each in years.members if each.gain is not None]
    said = Consequence(
        f"From {notation.day(years.day)}, {counted(years.count, 'member')} have "
        f"{notation.percent(years.shares)} of the pool. In a typical year without net metering "
        f"they share {notation.whole_volume(years.shared, 'kWh')} of the "
        f"{notation.whole_volume(years.exported, 'kWh')} that they feed in."
    )
    if gains:
        said += Consequence(
            f"That gains a member between {notation.euros(min(gains), 0)} and "
            f"{notation.euros(max(gains), 0)} a year."
        )
    if any(each.is_netted for each in years.members):
        said += Consequence("Members that have net metering take no part until it ends.")
    return said
