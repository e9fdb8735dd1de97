from ninja import Router

from . import arrears, notes

router = Router()
for part in (notes, arrears):
    router.add_router("", part.router)
