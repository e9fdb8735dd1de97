from ninja import Router

from . import lookups, uploads

router = Router(tags=["Readings"])
router.add_router("", uploads.router)
router.add_router("", lookups.router)
