"""The pages up to signing. A step is stored and then redirected, so that any can be reloaded."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils import translation
from django.utils.translation import gettext as _

from apps.billing.queries import OwnYear, tax_rows
from apps.contracts.models import Product
from apps.metering.files.queries import last_year_in
from apps.portal import operations
from apps.portal.forms.signing import SigningForm
from apps.portal.joining.answers import OWN_YEAR, STEPS, Answers
from apps.portal.joining.callers import Caller, public_page
from apps.portal.joining.forms import MeterFileForm
from apps.portal.offers import Offer, compared, together
from kestrel.access.allowances import take
from kestrel.core import limits, notation
from kestrel.core.forms import guard_against_staleness
from kestrel.core.refusals import Refusal, TooLarge
from kestrel.core.uploads import Upload

# The route of each step, and then of the page that signs.
ROUTES = {step: f"portal:join_{step}" for step in [*STEPS, "check"]} | {"address": "portal:join"}
LONGEST_ANSWER = 500


@public_page
def address(caller: Caller) -> HttpResponse:
    if not (Product.objects.filter(on_offer=True).exists() and tax_rows()):
        return caller.page("closed")
    return _step(caller, "address")


@public_page
def use(caller: Caller) -> HttpResponse:
    return _step(caller, "use")


@public_page
def products(caller: Caller) -> HttpResponse:
    def offers(answers: Answers) -> dict[str, Any]:
        sections = [
            (answers.products[commodity], compared(map(answers.quote, answers.on_offer[commodity])))
            for commodity in answers.homes
        ]
        return {"sections": sections}

    return _step(caller, "products", offers)


@public_page
def details(caller: Caller) -> HttpResponse:
    return _step(caller, "details")


def _step(
    caller: Caller, step: str, more: Callable[[Answers], dict[str, Any]] = lambda answers: {}
) -> HttpResponse:
    answers, posted = caller.answers, caller.request.POST
    if caller.has_posted:
        typed = {name: posted[name] for name in list(posted)[:50] if not name.startswith("csrf")}
        caller.keep(**{step: {_kept(name): _kept(text) for name, text in typed.items()}})
        return redirect(ROUTES[caller.answers.first_open_step(_after(step)) or _after(step)])
    if earlier := answers.first_open_step(step):
        return redirect(ROUTES[earlier])
    return caller.page(step, form=answers.form(step), **_progress(step), **more(answers))


def _kept(text: str) -> str:
    return text[:LONGEST_ANSWER].replace("\0", "")


def _after(step: str) -> str:
    return list(ROUTES)[STEPS.index(step) + 1]


def _progress(step: str) -> dict[str, Any]:
    labels = [_("Address"), _("Usage"), _("Offer"), _("Details"), _("Sign")]
    at, routes = list(ROUTES).index(step), list(ROUTES.values())
    return {
        "progress": list(zip(labels, routes, strict=True)),
        "at": at,
        "back": routes[at - 1] if at else None,
    }


@public_page
def own_year(caller: Caller) -> HttpResponse:
    """The file is read and priced within this request. Its totals and those lines are kept."""
    answers, request = caller.answers, caller.request
    if earlier := answers.first_open_step("products"):
        return redirect(ROUTES[earlier])
    form = MeterFileForm(request.POST, request.FILES) if caller.has_posted else MeterFileForm()
    if form.is_valid():
        caller.take(limits.JOIN_FILES)
        if found := _years_in(form, caller):
            for own in found:
                caller.keep(**{OWN_YEAR: caller.answers.priced_on(own)})
            days = max(own.known_days for own in found)
            text = _("These prices are for your own usage, from %(days)s days of readings.")
            messages.success(request, text % {"days": days})
            return redirect(ROUTES["products"])
    megabytes = limits.JOIN_FILE_BYTES.most // limits.MB
    frame = _progress("products") | {"back": ROUTES["products"]}
    return caller.page("own_year", form=form, megabytes=megabytes, **frame)


def _years_in(form: MeterFileForm, caller: Caller) -> list[OwnYear]:
    """Their totals become the visitor's answers. What is wrong goes beside the field."""
    answers = caller.answers
    try:
        upload = Upload.from_form(form.cleaned_data["file"])
        found = last_year_in(upload, now=caller.now)
    except TooLarge:
        form.add_error("file", _("This file holds too much. One year of one meter is enough."))
        return []
    except Refusal:
        form.add_error("file", _("We cannot read this as the readings of one meter."))
        return []
    wanted = [OwnYear(*each) for each in found if each.commodity in answers.homes]
    years = [each for each in wanted if each.is_enough]
    use = answers.use_from(years)
    if not years:
        form.add_error("file", _("We need at least four weeks of readings of what you asked for."))
    elif not answers.with_use(use).use.is_valid():
        form.add_error("file", _("This is more than a home uses. Check the file, or contact us."))
    else:
        caller.keep(use=use)
    return [] if form.errors else years


@public_page
def check(caller: Caller) -> HttpResponseBase:
    """A price or an answer that has changed since the page was opened is shown before it counts."""

    def page(request: HttpRequest) -> HttpResponse:
        return _check(replace(caller, request=request))

    return guard_against_staleness(caller.request, page)


def _check(caller: Caller) -> HttpResponse:
    answers = caller.answers
    if caller.draft.is_as_signed:
        return redirect("portal:join_sent")
    if earlier := answers.first_open_step("check"):
        return redirect(ROUTES[earlier])
    offers = [Offer(each) for each in answers.chosen]
    form = SigningForm(
        caller.request.POST if caller.has_posted else None,
        needs_consent=any(each.product.rules.needs_intervals for each in offers),
    )
    if form.is_valid():
        asked = answers.sign_up(
            consent=form.cleaned_data["consent"], language=translation.get_language()
        )
        caller.take(limits.SIGNUPS)
        take(limits.SIGNUP_MAILS, asked.customer.email, now=caller.now)
        try:
            operations.sign_draft(caller.draft.pk, asked, now=caller.now)
            return redirect("portal:join_sent")
        except Refusal:
            form.add_error(None, _("We cannot take this sign-up online. Please contact us."))
    place, person = answers.given("address"), answers.given("details")
    facts = {
        _("Products"): "; ".join(each.summary for each in offers),
        _("Address"): f"{place['street']} {place['number']}, {place['postcode']} {place['city']}",
        _("Start date"): notation.day(answers.starts_on),
        _("Name"): person["name"],
        _("E-mail address"): person["email"],
        _("Direct debit"): notation.iban(person["iban"]),
    }
    return caller.page(
        "check",
        form=form,
        facts=facts,
        place=place,
        person=person,
        offers=offers,
        total=together(offers),
        **_progress("check"),
    )
