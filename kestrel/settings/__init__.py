"""Settings, a file per subject. `page.py` makes the manual's page from their comments."""

# ruff: noqa: F403
from .access import *
from .billing import *
from .collection import *
from .contracts import *
from .events import *
from .files import *
from .home import *
from .mail import *
from .market import *
from .metering import *
from .overrides import *
from .p4 import *
from .payments import *
from .portal import *
from .security import *
from .site import *
from .switching import *
