from ninja import Router

from . import invoices, runs, setup

router = Router()
for module in (setup, invoices, runs):
    router.add_router("", module.router)
