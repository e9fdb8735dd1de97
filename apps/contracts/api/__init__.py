from ninja import Router

from . import connections, contracts, customers, extras, moves, products

router = Router()
for part in (customers, connections, products, contracts, extras, moves):
    router.add_router("", part.router)
