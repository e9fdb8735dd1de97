"""However a year is invoiced, corrected and cut up, it adds up to one rating of that year."""

from datetime import date, time
from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from apps.billing.cycle.account import ContractAccount, Measured
from apps.billing.cycle.drafter import Drafter
from apps.billing.cycle.drafts import Rules
from apps.billing.cycle.schedule import steps_due
from apps.billing.rating.lines import difference
from apps.billing.rating.parts import spans_of
from apps.billing.rating.sums import Sums
from apps.billing.rating.terms import Band, Dated, Price, Tax, Terms
from apps.billing.rating.windows import Window
from apps.contracts.models import PRICINGS
from kestrel.core.periods import Period

D = Decimal
YEAR = Period(date(2026, 7, 1), date(2027, 7, 1))
BANDS = (Band(2_000, D("0.09161")), Band(10**6, D("0.06671")))
TAX = Tax(starts_on=YEAR.start, vat=D("0.21"), bands=BANDS, reduction_per_year=D("519.80"))
TAXES = (
    replace(TAX, netting=True),
    replace(TAX, starts_on=date(2027, 1, 1), feed_in_minimum=D("0.5")),
)
RATES = {"rate": "0.25", "normal": "0.13345", "off_peak": "0.12345", "markup": "0.0165"}
RATES |= {"rates.night": "0.05", "rates.other": "0.19"}
OTHERS = (("per_day", D("0.28767")), ("feed_in", D("0.07")), ("feed_in_cost", D("0.04284")))


def terms_of(pricing):
    first, later = (
        Price(day, (*((name, times * D(rate)) for name, rate in RATES.items()), *OTHERS))
        for day, times in [(YEAR.start, 1), (date(2026, 10, 11), 2)]
    )
    fees = (Dated(YEAR.start, D("1.0774")),)
    windows = (Window("night", time(22), time(6)),) * PRICINGS[pricing].has_windows
    return Terms(
        pricing=pricing, prices=(first, later), taxes=TAXES, grid_fees=fees, windows=windows
    )


@st.composite
def sums(draw):
    normal_in, normal_out, low_in, low_out = (draw(st.integers(0, 400_000)) for _ in range(4))
    imported, exported = normal_in + low_in, normal_out + low_out
    bought, sold = (draw(st.integers(-500_000, 3_000_000)) for _ in range(2))
    values = imported * bought, exported * sold
    return Sums(imported, exported, low_in, low_out, *values, windows=(low_in, low_out))


def run(account, until, usage):
    measured = {days: Measured(days, each, (0, 0), (0, 0), 0, 0) for days, each in usage.items()}
    drafter = Drafter(account, measured, Rules(today=until, threshold=D(0)))
    drafter.take(steps_due(account, until))
    assert drafter.holds == []
    return drafter.drafts


def total(drafts):
    return sum(each.amount for draft in drafts for each in [*draft.lines, *draft.vat])


@given(
    pricing=st.sampled_from(list(PRICINGS)),
    first=st.lists(sums(), min_size=13, max_size=13),
    late=st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12), sums()), max_size=8),
)
def test_twelve_months_and_their_corrections_add_up_to_the_yearly_bill(pricing, first, late):
    terms = terms_of(pricing)
    spans = [span.period for span in spans_of(terms, YEAR)]
    usage = dict(zip(spans, first, strict=True))
    monthly = ContractAccount(starts_on=YEAR.start, ends_on=None, terms=terms, monthly=True)

    drafts = []
    for number, until in enumerate([*(month.end for month in YEAR.months()), YEAR.end]):
        usage |= {spans[span]: new for before_run, span, new in late if before_run == number}
        drafts += run(monthly, until, usage)
    [yearly] = run(replace(monthly, monthly=False, years={}), YEAR.end, usage)

    assert sum(draft.kind == "settlement" for draft in drafts) == 12
    assert difference(yearly.lines, [line for draft in drafts for line in draft.lines]) == []
    # The lines agree exactly; each invoice rounds its own VAT.
    assert abs(total(drafts) - total([yearly])) <= D("0.005") * (len(drafts) + 1)
    assert run(monthly, YEAR.end, usage) == []
