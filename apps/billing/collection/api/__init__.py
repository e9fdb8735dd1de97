from ninja import Router

from . import arrears, batches, statements

router = Router()
for part in (batches, statements, arrears):
    router.add_router("", part.router)
