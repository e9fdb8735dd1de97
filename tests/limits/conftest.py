from contextlib import closing

import pytest

from tests.support.budgets import serve_capped
from tests.support.processes import Installation


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    with closing(Installation(tmp_path_factory.mktemp("limits"))) as installation:
        serve = serve_capped(installation, "--no-worker")
        serve.installation = installation
        yield serve
