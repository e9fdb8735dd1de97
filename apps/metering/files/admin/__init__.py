from . import files, layouts

__all__ = ["files", "layouts"]
