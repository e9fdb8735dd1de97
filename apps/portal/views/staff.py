"""Staff looking over a customer's shoulder."""

from django.contrib.admin.views.decorators import staff_member_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from apps.contracts.models import Customer
from apps.portal.visits import LOOKING_AT, may_look


@staff_member_required
def view_as(request: HttpRequest, customer_id: str) -> HttpResponse:
    """From here on the portal shows this customer, read-only, until another is chosen."""
    if not may_look(request):
        raise PermissionDenied
    request.session[LOOKING_AT] = get_object_or_404(Customer, pk=customer_id).pk
    return redirect("portal:home")
