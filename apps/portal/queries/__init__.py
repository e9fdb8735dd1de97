"""What other apps may read from the portal."""

from kestrel.core.charts import CHART_MEDIA

from .audit import audit
from .embedding import recent_costs, staff_view_url, usage_chart
from .readings import what_it_means
from .reports import cost_report, usage_report
from .supplies import Supply, supplies_of, usage_up_to, usage_up_to_annotation

__all__ = [
    "CHART_MEDIA",
    "Supply",
    "audit",
    "cost_report",
    "recent_costs",
    "staff_view_url",
    "supplies_of",
    "usage_chart",
    "usage_report",
    "usage_up_to",
    "usage_up_to_annotation",
    "what_it_means",
]
