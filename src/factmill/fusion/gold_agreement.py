"""When two values agree, and when an answer counts as gold. The learner and `factmill score` mark alike."""

from collections.abc import Sequence

from factmill.model import values

SEVERAL_GOLD = 0.1
"""With several values on this share of its gold items, a property's whole set must be right."""

Answer = Sequence[values.Value]


def agrees(value: values.Value, reference: values.Value, tolerance: values.Tolerance = values.EXACT) -> bool:
    """Many sources type nothing, so text agrees with a typed value that it spells. Two texts stay text."""
    if isinstance(value, values.Text) != isinstance(reference, values.Text):
        value, reference = values.spelled(value), values.spelled(reference)
    return values.same(value, reference, tolerance)


def typed_gold(gold: Sequence[Answer], tolerance: values.Tolerance) -> Sequence[Answer]:
    """One property's gold as numbers or times, if every value spells one and a tolerance needs them so."""
    if tolerance == values.EXACT:
        return gold
    read = [[values.spelled(value) for value in answer] for answer in gold]
    return gold if any(isinstance(value, values.Text) for answer in read for value in answer) else read


def is_correct(answer: Answer, gold: Answer, tolerance: values.Tolerance, *, several: bool) -> bool:
    """Every value given is in the gold; and with `several`, every gold value is given."""
    if not answer or not all(is_gold(value, gold, tolerance) for value in answer):
        return False
    if several:
        return all(any(agrees(value, wanted, tolerance) for value in answer) for wanted in gold)
    return len(answer) <= len(gold)


def is_gold(value: values.Value, gold: Answer, tolerance: values.Tolerance) -> bool:
    return any(agrees(value, wanted, tolerance) for wanted in gold)


def several_share(gold: Sequence[Answer]) -> float:
    """The share of a property's gold items that have more than one value."""
    return sum(len({*map(values.key, answers)}) > 1 for answers in gold) / len(gold)
