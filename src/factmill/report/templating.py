"""Jinja as the report and the workbench use it: every value is escaped, and a missing one is an error."""

import re
from collections.abc import Mapping
from decimal import Decimal

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from factmill.model.iri import compact, local_name
from factmill.model.values.units import UNITS, known_unit
from factmill.report.iri_names import iri_name

_NUMBER = re.compile(r"[+-]?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,3})?")
_MOST_DIGITS = 22
_NOISY_FROM, _KEPT_DIGITS = 11, 7
"""A fraction with so many digits comes of converting a unit, and is shown with fewer."""


def template_environment(*packages: str) -> Environment:
    """Finds templates in the `templates` folder of these packages, and then in the report's."""
    loaders = [PackageLoader(package) for package in (*packages, "factmill.report")]
    loaders.append(PackageLoader("factmill.report", "static"))
    environment = Environment(
        loader=ChoiceLoader(loaders),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        shown=shown, percent=percent, counted=counted, compact=compact, quantity=quantity, iri_name=iri_name
    )
    return environment


def shown(value: object) -> str:
    """Any JSON value as a person would write it."""
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.3f}".rstrip("0").rstrip(".")
        case list() | tuple():
            return " · ".join(map(shown, value))
        case Mapping():
            return ", ".join(f"{name}: {shown(inner)}" for name, inner in value.items())
    return compact(str(value))


def percent(share: float) -> str:
    """Only certainty is shown as 100%, and only nothing as 0%."""
    if 0.99 < share < 1:
        return f"{min(share, 0.999):.1%}"
    return f"{max(share, 0.001):.1%}" if 0 < share < 0.01 else f"{share:.0%}"


def quantity(text: str, unit: str = "", unit_name: str = "") -> str:
    """A long number gets separators. One of four digits does not, since it may be a year."""
    if _NUMBER.fullmatch(text) and -_MOST_DIGITS < (amount := Decimal(text)).adjusted() < _MOST_DIGITS:
        if len(amount.as_tuple().digits) > _NOISY_FROM and amount % 1:
            amount = round(amount, max(1, _KEPT_DIGITS - amount.adjusted())).normalize()
        text = f"{amount:,f}" if abs(amount) >= 10_000 else f"{amount:f}"
    if unit in UNITS:
        symbol = re.sub(r"(?<=[a-z])[23]$", lambda power: "²³"[int(power[0]) - 2], UNITS[unit].symbol)
        return f"{text} {symbol}".rstrip()
    return f"{text} {unit_name or local_name(unit)}" if known_unit(unit) else text


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
