"""Sample data for an event, with every field filled in."""

from typing import Any

from msgspec import inspect

from kestrel.events.messages import Event

SAMPLES: dict[type[inspect.Type], object] = {
    inspect.AnyType: "sample",
    inspect.BoolType: True,
    inspect.BytesType: "AAAAAA==",
    inspect.DateTimeType: "2026-10-06T00:15:00Z",
    inspect.DateType: "2026-10-06",
    inspect.DecimalType: "12.34",
    inspect.FloatType: 1.5,
    inspect.IntType: 1,
    inspect.NoneType: None,
    inspect.StrType: "sample",
    inspect.TimeDeltaType: "PT900S",
    inspect.UUIDType: "00000000-0000-4000-8000-000000000000",
}


def example_of(kind: type[Event]) -> Any:
    return _sample(inspect.type_info(kind))


def _sample(kind: inspect.Type) -> Any:
    match kind:
        case inspect.StructType() | inspect.DataclassType():
            return {field.encode_name: _sample(field.type) for field in kind.fields}
        case inspect.CollectionType():
            return [_sample(kind.item_type)]
        case inspect.TupleType():
            return [_sample(each) for each in kind.item_types]
        case inspect.DictType():
            return {_sample(kind.key_type): _sample(kind.value_type)}
        case inspect.UnionType():
            return _sample(kind.types[0])
        case inspect.EnumType():
            return next(iter(kind.cls)).value
        case inspect.LiteralType():
            return kind.values[0]
    return SAMPLES[type(kind)]
