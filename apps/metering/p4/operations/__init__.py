from .asking import ask_again, ask_batch, plan_questions
from .collecting import (
    collect_result,
    give_up_result,
    read_result,
    read_waiting_results,
    take_result,
)
from .rounds import fetch, tidy

__all__ = [
    "ask_again",
    "ask_batch",
    "collect_result",
    "fetch",
    "give_up_result",
    "plan_questions",
    "read_result",
    "read_waiting_results",
    "take_result",
    "tidy",
]
