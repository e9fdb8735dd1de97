"""Real files and worked bills, which are kept beside the repository and not in it."""

import os
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[3] / "shared"


@pytest.fixture(scope="session")
def reference():
    if not (FOLDER / "cases").is_dir():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"The reference files are not at {FOLDER}.")
    return FOLDER
