"""The tutorial, pasted into one shell."""

import os
import re
import sys
from pathlib import Path

import pytest

from tests.support.processes import ROOT, free_port

PAGE = (ROOT / "docs/tutorial.md").read_text("utf-8")
STEP = re.compile(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
NEXT = "--- next block ---\n"


@pytest.mark.system
def test_each_block_prints_what_the_page_shows(installation):
    steps = STEP.findall(re.sub(r"\b8000\b", str(free_port()), PAGE))
    script = "".join(f"{commands}echo {NEXT}" for commands, _ in steps)
    installation.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    installation.env["KESTREL_HOME"] = str(installation.folder / "data")  # to be cleaned up

    shell = installation.start("bash", "-ec", script)

    assert shell.popen.wait(600) == 0, shell.output
    assert len(steps) == PAGE.count("```sh") > 0
    assert shell.output.split(NEXT)[:-1] == [shown for _, shown in steps]
    assert "Traceback" not in (installation.folder / "serve.log").read_text()
