"""The one property that a person would name for a field, where several are true of it."""

from collections.abc import Sequence

from factmill.matching.meaning import Meaning, chosen
from factmill.matching.weights import weights
from factmill.model.linear import Features, log_odds, softmax

_SURE = 0.7
"""A property that is this likely is named even where people seldom name one of its kind."""
_LEAST_MEANING = 0.01
_PRINCIPAL_FROM = 0.4
_PRINCIPAL_FEATURES = (
    *("bias", "of_label", "usage", "surprise", "refuted", "date", "periods", "other_precision"),
    *("unit_datatype", "less_exact_field"),
)


def principal(meanings: Sequence[Meaning]) -> list[Meaning]:
    """For each field the one property that a person would name, if any, and for each property one field."""
    by_field: dict[int, list[Meaning]] = {}
    for meaning in meanings:
        by_field.setdefault(meaning.cells.index, []).append(meaning)
    shares = []
    for own in by_field.values():
        *likelihoods, _ = softmax([*(log_odds(weights().principal, principal_features(m)) for m in own), 0.0])
        shares.append(max(zip(likelihoods, own, strict=True), key=lambda pair: pair[0]))
    shares.sort(key=lambda pair: -pair[0])
    return chosen(
        [meaning for share, meaning in shares if share >= _PRINCIPAL_FROM or meaning.probability >= _SURE],
        least=_LEAST_MEANING,
    )


def principal_features(meaning: Meaning) -> Features:
    own = {name: meaning.features[name] for name in _PRINCIPAL_FEATURES}
    return own | {"meaning": log_odds(weights().meaning, meaning.features)}
