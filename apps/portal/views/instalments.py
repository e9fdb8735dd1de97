from django.http import Http404, HttpResponse
from django.utils.translation import gettext as _

from apps.contracts import operations as contracts
from apps.portal.forms.account import InstalmentForm
from apps.portal.queries.instalments import outlook_of
from apps.portal.visits import Visit, portal_page
from kestrel.core import notation


@portal_page
def instalment(visit: Visit, ean: str) -> HttpResponse:
    supply = visit.supply(ean, current=True)
    if not (outlook := outlook_of(supply)):
        raise Http404
    form = InstalmentForm(visit.posted, outlook=outlook)
    if form.is_valid():
        amount = form.cleaned_data["amount"]
        contracts.choose_instalment(supply.contract.pk, amount, today=visit.today)
        text = _("Your instalment is %(amount)s, from the next one on.")
        return visit.done(text % {"amount": notation.euros(amount)}, "home")
    title = _("Change the instalment")
    return visit.page(
        "instalment", "account", form=form, supply=supply, outlook=outlook, title=title
    )
