"""Other people's files and the releases' backups, which are kept beside the repository."""

from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[3] / "shared"
ABSENT = f"The outside files are not at {FOLDER}."


@pytest.fixture(scope="session")
def reference():
    if not (FOLDER / "data").is_dir():
        pytest.skip(ABSENT)
    return FOLDER
