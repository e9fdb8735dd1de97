from .arrears import Arrears, Decision, Protection, Step
from .notes import Note
from .post import Envelope, Letter, PrintRun

__all__ = ["Arrears", "Decision", "Envelope", "Letter", "Note", "PrintRun", "Protection", "Step"]
