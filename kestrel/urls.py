from django.contrib import admin
from django.urls import include, path

from kestrel.access.auth import token_required
from kestrel.access.two_factor import two_factor_page
from kestrel.api import api
from kestrel.core.health import healthz
from kestrel.events.monitoring import metrics

handler400 = "kestrel.core.problems.bad_request"
handler500 = "kestrel.core.problems.server_error"

urlpatterns = [
    path("api/v1/", api.urls),
    path("admin/two-factor/", two_factor_page, name="two-factor"),
    path("admin/", admin.site.urls),
    path("brand/", include("kestrel.brand.urls")),
    path("healthz", healthz),
    path("metrics", token_required(metrics)),
    path("", include("apps.portal.urls")),
]
