"""Finding the factor between a source's numbers and the knowledge base's, when neither names its unit."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from decimal import Context, Decimal
from functools import cache

from factmill.kb.records import PropertyInfo
from factmill.model import values
from factmill.model.values import Number, Term, Value
from factmill.model.values.units import UNITS

_UNIT_PAIRS = "ft:m mi:m mi:km in:m in:cm sq mi:m2 sq mi:km2 acre:m2 acre:km2 lb:kg lb:g min:s h:s d:s"
_METRIC_UNITS = list(map(values.find_unit, "m km cm mm m2 km2 ha kg g t s min h l ml m3 km/h /km2".split()))  # noqa: SIM905
_EVERYDAY_UNITS = _METRIC_UNITS + list(map(values.find_unit, "ft in mi acre mi2 ft2 lb oz mph /mi2".split()))  # noqa: SIM905
_SLACK = 0.05
_DIGITS = Context(prec=10)
_LEAST_SUPPORT = 3
_ROUNDED_FROM = 100
"""A count below this with a fraction is no count; above, the fraction comes from a conversion."""


def _factors() -> list[float]:
    factors = {10.0**power for power in (0, 2, 3, 4, 6, 9)}
    for pair in _UNIT_PAIRS.replace("sq ", "sq").split():
        source, target = map(values.find_unit, pair.split(":"))
        if converted := values.convert(Number(Decimal(1), source), target):
            factors.add(float(converted.amount))
    return sorted(factors | {float(f"{1 / factor:.12g}") for factor in factors})


FACTORS = _factors()
"""Between everyday units, and for figures given in thousands, millions or per cent."""


def unit_of(info: PropertyInfo) -> str:
    """The unit that the KB states a property in, whether beside the datatype or as it."""
    return info.unit or (info.datatype if info.datatype in UNITS else "")


def fitting_factors(number: Number, known: Iterable[Value], unit: str) -> set[float]:
    """The factors that bring a number within 5% of a known value. `unit` is the KB's for the property."""
    own = scaled(number, unit, 1.0)
    fitting: set[float] = set()
    for value in known:
        gold = scaled(value, unit, 1.0) if isinstance(value, Number) else None
        if own and gold and own.amount:
            ratio = float(gold.amount / own.amount)
            low, high = (bisect_left(FACTORS, ratio * bound) for bound in (1 - _SLACK, 1 + _SLACK))
            fitting.update(FACTORS[low:high])
    # Where both sides name their unit, nothing is left to guess.
    return fitting & {1.0} if number.unit and unit else fitting


def best_factor(support: Mapping[float, int], compared: int) -> float:
    """From how many numbers each factor fits. With so many to try, any but 1 needs clear support."""
    factor = max(sorted(support), key=support.__getitem__, default=1.0)
    needed = max(_LEAST_SUPPORT, 2 * support.get(1.0, 0), compared / 4)
    return factor if support.get(factor, 0) >= needed else 1.0


def scaled(number: Number, unit: str, factor: float) -> Number | None:
    """A number as the KB would state it: in its unit, or where it names none, in the base unit."""
    if number.unit and unit:
        return values.convert(number, unit)
    amount = values.in_base_unit(number)[0]
    return Number(amount if factor == 1 else _DIGITS.multiply(amount, Decimal(str(factor))), unit)


def in_scale(number: Number, unit: str, implied: str, factor: float) -> Number | None:
    """As `scaled`, where the KB's bare numbers are in the `implied` unit. `factor` is for bare numbers."""
    if number.unit and implied and not unit:
        converted = values.convert(number, implied)
        return converted and Number(converted.amount)
    return scaled(number, unit, 1.0 if number.unit else factor)


def fitted_factor(pairs: Sequence[tuple[Number, Sequence[Value]]], unit: str) -> float:
    """For bare numbers, each beside its known values. It must fit several different ones."""
    fits: dict[float, set[str]] = {}
    factors = _meant_factors(unit)
    for number, known in pairs:
        for value in known if number.amount else ():
            if (
                isinstance(value, Number)
                and (gold := scaled(value, unit, 1.0) if value.unit else value)
                and gold.amount
            ):
                ratio = float(gold.amount) / float(number.amount)
                for factor, slack in factors[
                    bisect_left(factors, (ratio * 0.9, 0)) : bisect_left(factors, (ratio * 1.1, 0))
                ]:
                    if abs(ratio / factor - 1) <= slack:
                        fits.setdefault(factor, set()).add(f"{gold.amount:.2g}")
    return best_factor({factor: len(found) for factor, found in fits.items()}, len(pairs) // 2)


@cache
def _meant_factors(unit: str) -> list[tuple[float, float]]:
    """The factors that could be meant, each with how closely it has to fit.

    If the KB names no unit either, nothing says that the numbers have one: only a close fit can show it.
    """
    scales = dict.fromkeys((10.0**power for power in (0, 2, -2, 3, -3, 6, -6, 9, -9)), _SLACK)
    if not unit:
        return sorted((dict.fromkeys(FACTORS, values.NEAR.relative) | scales).items())
    sizes = (values.convert(Number(Decimal(1), other), unit) for other in _EVERYDAY_UNITS)
    return sorted(({float(size.amount): _SLACK for size in sizes if size} | scales).items())


def fitted_unit(pairs: Sequence[tuple[Number, Sequence[Value]]]) -> str | None:
    """The unit of the KB's bare numbers, by numbers with a unit. "" is the base unit; None if none fits."""
    fits = Counter[str]()
    for number, known in pairs:
        amounts = [float(value.amount) for value in known if isinstance(value, Number)]
        for unit in dict.fromkeys(("", number.unit, *_units_like(number.unit))):
            if ours := in_scale(number, "", unit, 1.0):
                fits[unit] += any(abs(float(ours.amount) - a) <= _SLACK * abs(a) for a in amounts)
    best = max(fits, key=lambda unit: fits[unit] - (unit not in ("", pairs[0][0].unit)), default="")
    return best if fits[best] else None


def metric_units_like(unit: str) -> list[str]:
    return [other for other in _units_like(unit) if other in _METRIC_UNITS]


@cache
def _units_like(unit: str) -> list[str]:
    return [other for other in _EVERYDAY_UNITS if values.convert(Number(Decimal(1), unit), other)]


def as_property(value: Value, info: PropertyInfo) -> Term | None:
    """A value that is in the KB's scale already, in the datatype that the KB gives the property."""
    term = values.write(value, info.datatype, info.unit)
    if term is None and isinstance(value, Number) and value.amount > _ROUNDED_FROM:
        return values.write(Number(value.amount.to_integral_value(), value.unit), info.datatype, info.unit)
    return term
