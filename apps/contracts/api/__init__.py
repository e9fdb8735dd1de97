from ninja import Router

from . import connections, contracts, customers, moves, products

router = Router()
for part in (customers, connections, products, contracts, moves):
    router.add_router("", part.router)
