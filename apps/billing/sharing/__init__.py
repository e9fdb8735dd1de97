"""Energy sharing: a group's export is divided among its members, quarter-hour by quarter-hour.

`division` has the arithmetic, and `pools` keeps its outcome per month, so that rating one member
reads no other member's meter. What is taken and given is priced by `Sharing`, in `rating.charges`.
"""
