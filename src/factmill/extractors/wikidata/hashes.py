"""The names that Wikibase gives to value nodes, references and blank nodes.

They are hashes of how PHP serialises its objects, so that serialisation is spelled out here.
"""

import json
from collections.abc import Mapping
from hashlib import md5, sha1

from factmill.wikibase.entities import Snak
from factmill.wikibase.values import Coordinate, EntityId, MonolingualText, Quantity, Time, Value

_MODEL = "Wikibase\\DataModel\\"
_SNAK_CLASSES = {"somevalue": "PropertySomeValueSnak", "novalue": "PropertyNoValueSnak"}
_ID_CLASSES = {"Q": "Entity\\ItemId", "P": "Entity\\PropertyId"}


def md5_hex(text: str) -> str:
    return md5(text.encode(), usedforsecurity=False).hexdigest()


def php_float(number: float) -> str:
    """14 significant digits, with exponents as in `1.0E-5`."""
    text = f"{number:.14G}"
    if "E" not in text:
        return text
    digits, _, exponent = text.partition("E")
    return f"{digits}{'' if '.' in digits else '.0'}E{int(exponent):+}"


def value_hash(value: Value) -> str:
    if isinstance(value, Coordinate):
        precision = "" if value.precision is None else php_float(value.precision)
        return md5_hex(f"{php_float(value.latitude)}|{php_float(value.longitude)}|{precision}|{value.globe}")
    return md5_hex(_serialised(value))


def snak_hash(property_id: str, snak: Snak) -> str:
    if snak.snaktype in _SNAK_CLASSES:
        return _sha1_hex(_object(f"{_MODEL}Snak\\{_SNAK_CLASSES[snak.snaktype]}", property_id))
    content = _array(_string(property_id), "N;" if snak.value is None else _serialised(snak.value))
    return _sha1_hex(_object(_MODEL + "Snak\\PropertyValueSnak", content))


def reference_hash(snaks: Mapping[str, list[Snak]]) -> str:
    """For the references of old dumps, which do not state theirs."""
    return _sha1_hex("|".join(sorted(snak_hash(p, snak) for p, group in snaks.items() for snak in group)))


def _serialised(value: Value) -> str:
    match value:
        case Time():
            return _object("DataValues\\TimeValue", _time(value))
        case Quantity(amount, unit, upper, lower) if upper and lower:
            bounded = _array(_decimal(amount), _string(unit), _decimal(upper), _decimal(lower))
            return _object("DataValues\\QuantityValue", bounded)
        case Quantity(amount, unit):
            return _object("DataValues\\UnboundedQuantityValue", _array(_decimal(amount), _string(unit)))
        case EntityId(entity_id):
            inner = _object(_MODEL + _ID_CLASSES.get(entity_id[0], "Entity\\EntityId"), entity_id)
            return _object(_MODEL + "Entity\\EntityIdValue", inner)
        case MonolingualText(text, language):
            return _object("DataValues\\MonolingualTextValue", _array(_string(language), _string(text)))
        case Coordinate(latitude, longitude, precision, globe):
            fields = _json([latitude, longitude, None, precision, globe])
            return _object("DataValues\\Geo\\Values\\GlobeCoordinateValue", fields)
        case _:
            return _object("DataValues\\StringValue", value)


def padded_time(value: Time) -> str:
    """The timestamp with its year padded to four digits, where old dumps pad to eleven."""
    if len(value.time) == len("+1952-03-11T00:00:00Z"):
        return value.time
    year, month, day, clock = value.parts()
    return f"{year:+05}-{month:02}-{day:02}T{clock}"


def _time(value: Time) -> str:
    numbers = f"{value.timezone},{value.before},{value.after},{value.precision}"
    calendar = value.calendarmodel.replace("/", "\\/")
    return f'["{padded_time(value)}",{numbers},"{calendar}"]'


def _json(fields: list[object]) -> str:
    return json.dumps(fields, separators=(",", ":")).replace("/", "\\/")


def _object(name: str, content: str) -> str:
    return f'C:{len(name)}:"{name}":{len(content.encode())}:{{{content}}}'


def _string(text: str) -> str:
    return f's:{len(text.encode())}:"{text}";'


def _decimal(amount: str) -> str:
    return _object("DataValues\\DecimalValue", _string(amount))


def _array(*items: str) -> str:
    return f"a:{len(items)}:{{{''.join([f'i:{index};{item}' for index, item in enumerate(items)])}}}"


def _sha1_hex(text: str) -> str:
    return sha1(text.encode(), usedforsecurity=False).hexdigest()
