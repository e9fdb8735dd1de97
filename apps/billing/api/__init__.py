from ninja import Router

from apps.billing.leaving import api as leaving

from . import invoices, quotes, runs, setup

router = Router()
for module in (setup, invoices, quotes, runs, leaving):
    router.add_router("", module.router)
