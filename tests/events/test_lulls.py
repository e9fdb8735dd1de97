from concurrent.futures import ThreadPoolExecutor

import pytest

from kestrel.events import lulls


def test_a_worker_waits_until_the_upload_is_answered(monkeypatch):
    monkeypatch.setattr(lulls, "LONGEST_WAIT_SECONDS", 600)
    traffic = lulls.Traffic()
    with ThreadPoolExecutor() as pool:
        with traffic.upload():
            worker = pool.submit(traffic.wait_for_a_lull)
            with pytest.raises(TimeoutError):
                worker.result(timeout=0.1)
        assert worker.result(timeout=60) is None


def test_uploads_that_never_stop_do_not_starve_it(monkeypatch):
    monkeypatch.setattr(lulls, "LONGEST_WAIT_SECONDS", 0.05)
    traffic = lulls.Traffic()
    with ThreadPoolExecutor() as pool, traffic.upload():
        assert pool.submit(traffic.wait_for_a_lull).result(timeout=60) is None
