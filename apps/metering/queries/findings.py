from django.db.models import QuerySet

from apps.metering.models import Finding
from apps.metering.store.channels import channels_of


def open_findings(ean: str | None = None) -> QuerySet[Finding]:
    """The work queue, or one EAN's part of it."""
    findings = Finding.objects.filter(closed_at=None).order_by("-ends_at")
    return findings.filter(channel__in=channels_of(ean)) if ean else findings
