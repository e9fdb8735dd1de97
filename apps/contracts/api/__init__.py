from ninja import Router

from . import connections, contracts, customers, products

router = Router()
for part in (customers, connections, products, contracts):
    router.add_router("", part.router)
