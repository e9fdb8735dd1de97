from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from asgiref.sync import async_to_sync
from django.utils import timezone, translation


def active():
    return translation.gettext("Total"), timezone.get_current_timezone_name()


def test_each_thread_has_a_language_and_a_time_zone_of_its_own():
    together, usual = Barrier(2), active()

    def speak(language, zone):
        with translation.override(language), timezone.override(zone):
            together.wait(30)
            inside = active()
            together.wait(30)
        return inside, active()

    with ThreadPoolExecutor() as pool:
        heard = list(pool.map(speak, ["nl", "en"], ["UTC", "Asia/Tokyo"]))

    assert heard == [(("Totaal", "UTC"), usual), (("Total", "Asia/Tokyo"), usual)]


def test_they_carry_over_into_a_plugin_s_async_code():
    async def view():
        return active()

    for language, word in [("nl", "Totaal"), ("en", "Total")]:
        with translation.override(language), timezone.override("UTC"):
            assert async_to_sync(view)() == (word, "UTC")
