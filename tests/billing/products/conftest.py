import pytest

from tests.support.billing import add_supplier


@pytest.fixture
def api(api):
    add_supplier(api)
    return api
