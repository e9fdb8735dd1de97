"""A layout of meter files."""

from kestrel import sdk

sdk.declare_layout(
    name="Example logger",
    kind="registers",
    columns={"read_at": "Afgelezen", "import": "Afname totaal", "export": "Invoeding totaal"},
)
