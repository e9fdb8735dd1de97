"""Where a year's electricity came from (the stroometiket), for the supplier and per product."""
