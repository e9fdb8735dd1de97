from .uploads import router

__all__ = ["router"]
