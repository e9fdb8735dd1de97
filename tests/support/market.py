"""Market prices to test with."""

from tests.support.files import post_file

NL = "10YNL----------L"


def series(start, end, points, *, resolution="PT15M", zone=NL, curve="A03", extra=""):
    """`points` gives a price by position."""
    listed = "".join(
        f"<Point><position>{position}</position><price.amount>{price}</price.amount></Point>"
        for position, price in points.items()
    )
    return f"""
        <TimeSeries>
          <in_Domain.mRID>{zone}</in_Domain.mRID>{extra}
          <curveType>{curve}</curveType>
          <Period>
            <timeInterval><start>{start}</start><end>{end}</end></timeInterval>
            <resolution>{resolution}</resolution>{listed}
          </Period>
        </TimeSeries>"""


def a44(*all_series):
    return f"""<?xml version="1.0" encoding="utf-8"?>
        <Publication_MarketDocument xmlns="urn:iec62325.351:tc57wg16:451-3:publicationdocument:7:3">
          <type>A44</type>{"".join(all_series)}
        </Publication_MarketDocument>""".encode()


def acknowledgement(reason):
    root = "Acknowledgement_MarketDocument"
    return f"<{root}><Reason><code>999</code><text>{reason}</text></Reason></{root}>".encode()


def upload_prices(api, content, *, expect=200):
    return post_file(api, "/market-prices", content, expect=expect)


def listed_prices(api, start, end):
    """In euros per MWh, as the API spells them."""
    page = api.get("/market-prices", {"from": start, "to": end}, expect=200).json()
    return [item["eurPerMwh"] for item in page["items"]]
