"""Sending a meter reading: first what it means, then it counts."""

from django.http import Http404, HttpResponse
from django.utils.translation import gettext as _

from apps.metering import operations as metering_operations
from apps.metering import queries as metering
from apps.metering.models import CustomerReading
from apps.metering.queries import Verdict
from apps.portal.forms.readings import ReadingForm
from apps.portal.queries.readings import contract_to_read, what_it_means
from apps.portal.visits import Visit, portal_page
from kestrel.core import notation
from kestrel.core.forms import Consequence, agreed


@portal_page
def reading(visit: Visit, ean: str) -> HttpResponse:
    contract = contract_to_read(visit.customer.pk, ean, today=visit.today)
    if contract is None:
        raise Http404
    occupancy, latest = metering.Occupancy.of(contract), metering.latest_registers(ean)
    sent = list(occupancy.readings()[:5])
    last_sent = occupancy.readings().filter(status__in=CustomerReading.STANDING).first()
    form = ReadingForm(
        visit.posted, contract=contract, latest=latest, last_sent=last_sent, today=visit.today
    )
    if form.is_valid():
        try:
            foreseen = metering.assess_customer_reading(contract, **form.reading(), now=visit.now)
            if agreed(form, _consequence(foreseen)):
                taken = metering_operations.submit_reading(
                    contract, **form.reading(), now=visit.now
                )
                if taken.verdict == Verdict.DOUBTFUL:
                    return visit.done(
                        _("Thank you. We check your reading before it counts."), "home"
                    )
                return visit.done(_("Thank you. We have your meter reading."), "home")
        except metering.ReadingRefused as refusal:
            advice = _("Check what you typed. If you have a new meter, please tell us.")
            if last_sent:
                advice += " " + _("If your last reading was wrong, tick the box to replace it.")
            form.add_error(None, f"{refusal} {advice}")
    intro = _("Copy what your meter shows, and say on which day you read it.")
    if "m3" not in form.fields:
        intro += " " + _("If it has one counter, use the field for normal.")
    return visit.page(
        "reading",
        "account",
        form=form,
        connection=contract.connection,
        latest=[each for each in latest if each.read_at in occupancy],
        sent=sent,
        title=_("Enter a meter reading"),
        intro=intro,
        submit=_("Send the reading") if hasattr(form, "consequence") else _("Check the reading"),
    )


def _consequence(assessment: metering.Assessment) -> Consequence:
    said = what_it_means(assessment)
    for each in assessment.replaces:
        said.append(_("It replaces your reading of %(day)s.") % {"day": notation.day(each.day)})
    if assessment.verdict == Verdict.DOUBTFUL:
        said.append(_("If you send it, we check it before it counts."))
    return Consequence(" ".join(said), unusual=assessment.verdict > Verdict.USUAL)
