from ninja import Router

from . import arrears, batches, online, statements

router = Router()
for part in (batches, statements, arrears, online):
    router.add_router("", part.router)
