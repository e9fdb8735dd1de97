"""Paying by a link, without logging in. These pages show amounts and invoice numbers, no more."""

import logging
from contextlib import suppress
from uuid import UUID

from csp.decorators import csp_replace
from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from apps.billing import queries as billing
from apps.billing.collection import operations, queries

logger = logging.getLogger(__name__)


class ShownForm(forms.Form):
    amount = forms.DecimalField(max_digits=14, decimal_places=2)


# A browser holds a form's redirects to the policy, and these lead on to any bank.
@csp_replace({"form-action": None})  # type: ignore[arg-type]
@never_cache
def pay(request: HttpRequest, token: str) -> HttpResponse:
    try:
        asked = queries.payable_by(token, today=timezone.localdate())
    except queries.NoSuchLink:
        raise Http404 from None
    provider, supplier, form = (
        queries.chosen_provider(),
        billing.supplier(),
        ShownForm(request.POST),
    )
    if provider and form.is_valid():
        try:
            started = operations.start_payment(
                token, provider=provider, amount=form.cleaned_data["amount"], now=timezone.now()
            )
            return HttpResponseRedirect(started.checkout_url, status=303)
        except operations.AmountChanged:
            messages.info(request, _("What is open has changed since you opened this page."))
        except operations.ProviderFailed as error:
            logger.warning("A payment could not be started: %s", error)
            messages.warning(
                request, _("Paying online does not work just now. Try later, or make a transfer.")
            )
        return redirect(request.path)
    context = {
        "asked": asked,
        "provider": provider,
        "is_debited": any(due.by_debit for due in asked.dues),
        "is_under_way": any(due.debt.is_being_paid for due in asked.dues),
        "code": asked.dues
        and supplier
        and queries.transfer_code(supplier, asked.amount, asked.text),
    }
    return render(request, "portal/pay.html", context)


@never_cache
def payment(request: HttpRequest, id: UUID) -> HttpResponse:
    """Where the provider sends the payer back to, whatever the outcome."""
    found = get_object_or_404(queries.online_payments(), pk=id, customer__anonymised_at=None)
    if found.status == found.Status.OPEN:
        with suppress(operations.ProviderFailed):
            operations.check_payment(found, now=timezone.now())
    again = queries.PayLink(list(found.debts.values_list("pk", flat=True)))
    return render(request, "portal/payment.html", {"payment": found, "again": again})


@csrf_exempt
@require_POST
def payment_hint(request: HttpRequest, id: UUID) -> HttpResponse:
    """The provider's webhook. After a 503 it calls again."""
    try:
        for found in queries.online_payments().filter(pk=id):
            operations.check_payment(found, now=timezone.now())
    except operations.ProviderFailed:
        return HttpResponse(status=503)
    return HttpResponse()
