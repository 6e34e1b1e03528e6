"""The fusion functions: Sieve's, factmill's own, and those that plug-ins add. Ties go to the first vote."""

import math
from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_EVEN, Decimal
from functools import cache

from factmill.fusion.gold_agreement import agrees
from factmill.fusion.policy.model import PolicyRule
from factmill.fusion.vote import Decision, FusionFunction, Vote
from factmill.model import values
from factmill.model.errors import FactmillError, suggest
from factmill.model.vocab import XSD_DECIMAL, XSD_DOUBLE

PLUGIN_GROUP = "factmill.fusion"
TRUTH = "Truth"
MOST_RECENT = "MostRecent"
NUMERIC = ("Average", "Maximum", "Minimum", "Median")
KEEP_ALL = ("PassItOn", "Union")
TRUST_METRIC = "trust"
"""A metric that needs no declaring: the trust in a claim's source."""

Votes = Sequence[Vote]


@cache
def tolerance_of(text: str) -> values.Tolerance:
    """A rule's tolerance, which may have a part for each kind of value: `5%, 10min`."""
    return values.parse_tolerance(*(part for part in text.split(",") if part.strip()))


def keep_all(votes: Votes, rule: PolicyRule) -> Decision:
    return Decision(votes, "every value is kept")


def likeliest(votes: Votes, rule: PolicyRule) -> Decision:
    best = max(votes, key=lambda vote: vote.belief)
    return Decision([vote for vote in votes if vote.key == best.key], "the most trusted support")


def keep_first(votes: Votes, rule: PolicyRule) -> Decision:
    best = max(votes, key=lambda vote: vote.score)
    return Decision([best], f"the highest score ({best.score:.3g})")


def keep_last(votes: Votes, rule: PolicyRule) -> Decision:
    worst = min(votes, key=lambda vote: vote.score)
    return Decision([worst], f"the lowest score ({worst.score:.3g})")


def keep_all_with_highest_score(votes: Votes, rule: PolicyRule) -> Decision:
    top = max(vote.score for vote in votes)
    return Decision([vote for vote in votes if vote.score == top], f"the highest score ({top:.3g})")


def most_recent(votes: Votes, rule: PolicyRule) -> Decision:
    """Without a metric, a vote's score is its time, and minus infinity if it has none."""
    best = max(votes, key=lambda vote: vote.score)
    return Decision([best], "the most recent" if math.isfinite(best.score) else "no claim is dated")


def voting(votes: Votes, rule: PolicyRule) -> Decision:
    winners, count = _elect(votes, rule, lambda vote: vote.weight)
    return Decision(winners, f"{count:.3g} of {len({vote.voter for vote in votes})} votes")


def weighted_voting(votes: Votes, rule: PolicyRule) -> Decision:
    winners, total = _elect(votes, rule, lambda vote: vote.weight * vote.score)
    return Decision(winners, f"the largest sum of scores ({total:.3g})")


def support(votes: Votes, rule: PolicyRule) -> Decision:
    """Every value that a share of the voters state; if there is none, the best supported."""
    share = 0.5 if rule.support is None else rule.support
    groups = _by_value(votes)
    counts = {key: _tally(_near(key, groups, rule), lambda vote: vote.weight) for key in groups}
    needed = min(share * len({vote.voter for vote in votes}), max(counts.values()))
    kept = [vote for vote in votes if counts[vote.key] >= needed - 1e-9]
    return Decision(kept, f"stated by {needed:.3g} or more sources")


def maximum(votes: Votes, rule: PolicyRule) -> Decision:
    scale = _on_scale(votes)
    return Decision([max(scale, key=lambda pair: pair[0])[1]] if scale else [], "the largest")


def minimum(votes: Votes, rule: PolicyRule) -> Decision:
    scale = _on_scale(votes)
    return Decision([min(scale, key=lambda pair: pair[0])[1]] if scale else [], "the smallest")


def median(votes: Votes, rule: PolicyRule) -> Decision:
    """Always a value that was stated: of two in the middle, the one whose vote comes first."""
    scale = _on_scale(_one_each(votes))
    order = sorted(range(len(scale)), key=lambda n: scale[n][0])
    middle = order[(len(order) - 1) // 2 : len(order) // 2 + 1]
    return Decision([scale[min(middle)][1]] if middle else [], f"the median of {len(order)} values")


def longest(votes: Votes, rule: PolicyRule) -> Decision:
    return Decision([max(votes, key=lambda vote: len(vote.claim.object))], "the longest")


def average(votes: Votes, rule: PolicyRule) -> Decision:
    """In the datatype and unit of the first typed number. A whole-number type rounds half to even."""
    numbers = [(number, vote) for vote in _one_each(votes) if (number := _number(vote))]
    if not numbers:
        return Decision([], "no value is a number")
    first, model = next(((n, v) for n, v in numbers if isinstance(v.value, values.Number)), numbers[0])
    converted = [(values.convert(n, first.unit) if n.unit and first.unit else n, v) for n, v in numbers]
    usable = [(number.amount, vote) for number, vote in converted if number]
    total = sum((amount * Decimal(vote.weight) for amount, vote in usable), Decimal())
    mean = total / Decimal(math.fsum(vote.weight for _, vote in usable))
    term = _as_term(values.Number(mean, first.unit), model)
    return Decision([vote for _, vote in usable], f"the mean of {len(usable)} values", term)


def _as_term(mean: values.Number, model: Vote) -> values.Term | None:
    datatype = model.claim.datatype if isinstance(model.value, values.Number) else XSD_DOUBLE
    whole_only = not any(values.write(values.Number(Decimal(half)), datatype) for half in ("0.5", "-0.5"))
    if whole_only and values.kind_of(datatype) == "number":
        amount = mean.amount.to_integral_value(ROUND_HALF_EVEN)
    else:
        amount = Decimal(f"{mean.amount:.17g}" if abs(mean.amount) > 1e300 else repr(float(mean.amount)))
    number = values.Number(amount, mean.unit)
    return values.write(number, datatype, model.claim.unit) or values.write(number, XSD_DECIMAL)


def _number(vote: Vote) -> values.Number | None:
    """As in Sieve, text that spells a number is one."""
    value = values.spelled(vote.value)
    return value if isinstance(value, values.Number) else None


def _on_scale(votes: Votes) -> list[tuple[float, Vote]]:
    """The numbers, or else the dates and times, each with its magnitude."""
    numbers = [(values.magnitude(number), vote) for vote in votes if (number := _number(vote))]
    pairs = numbers or [(values.magnitude(values.spelled(vote.value)), vote) for vote in votes]
    return [(magnitude, vote) for magnitude, vote in pairs if magnitude is not None]


def _by_value(votes: Votes) -> dict[str, list[Vote]]:
    groups: dict[str, list[Vote]] = {}
    for vote in votes:
        groups.setdefault(vote.key, []).append(vote)
    return groups


def _one_each(votes: Votes) -> list[Vote]:
    """One vote for each voter and value."""
    first: dict[tuple[str, str], Vote] = {}
    for vote in votes:
        first.setdefault((vote.voter, vote.key), vote)
    return list(first.values())


def _tally(votes: Votes, worth: Callable[[Vote], float]) -> float:
    best: dict[str, float] = {}
    for vote in votes:
        best[vote.voter] = max(best.get(vote.voter, 0.0), worth(vote))
    return round(math.fsum(best.values()), 9)


def _near(key: str, groups: dict[str, list[Vote]], rule: PolicyRule) -> list[Vote]:
    """The votes for a value and for those within the rule's tolerance of it."""
    if not rule.tolerance:
        return groups[key]
    value, tolerance = values.spelled(groups[key][0].value), tolerance_of(rule.tolerance)
    agreeing = (g for other, g in groups.items() if other == key or agrees(g[0].value, value, tolerance))
    return [vote for group in agreeing for vote in group]


def _elect(votes: Votes, rule: PolicyRule, worth: Callable[[Vote], float]) -> tuple[list[Vote], float]:
    groups = _by_value(votes)
    tallies = {key: (_tally(_near(key, groups, rule), worth), _tally(groups[key], worth)) for key in groups}
    winner = max(tallies, key=tallies.__getitem__)
    return groups[winner], tallies[winner][0]


BUILT_IN = (
    FusionFunction(TRUTH, likeliest, single=False),
    FusionFunction("PassItOn", keep_all, single=False),
    FusionFunction("Union", keep_all, single=False),
    FusionFunction("Support", support, single=False),
    FusionFunction("KeepFirst", keep_first, needs_metric=True),
    FusionFunction("KeepLast", keep_last, needs_metric=True),
    FusionFunction("KeepAllValuesWithHighestScore", keep_all_with_highest_score, True, single=False),
    FusionFunction("Voting", voting),
    FusionFunction("WeightedVoting", weighted_voting, needs_metric=True),
    FusionFunction("Average", average),
    FusionFunction("Maximum", maximum),
    FusionFunction("Minimum", minimum),
    FusionFunction("Median", median),
    FusionFunction(MOST_RECENT, most_recent),
    FusionFunction("Longest", longest),
)


def _folded(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()


@cache
def fusion_function(name: str) -> FusionFunction:
    """Look a function up, ignoring case and `_`. Raises ValueError with the fix."""
    for function in BUILT_IN:
        if _folded(function.name) == _folded(name):
            return function
    from importlib.metadata import entry_points

    plugins = entry_points(group=PLUGIN_GROUP)
    for plugin in plugins:
        if _folded(plugin.name) == _folded(name):
            try:
                loaded = plugin.load()
            except Exception as error:
                raise FactmillError(f"the fusion plug-in {plugin.name!r} does not load: {error}") from error
            return loaded if isinstance(loaded, FusionFunction) else FusionFunction(plugin.name, loaded)
    known = {known.lower(): known for known in (*(f.name for f in BUILT_IN), *plugins.names)}
    hint = suggest(name, known)
    for lower, spelled in sorted(known.items(), key=lambda pair: -len(pair[0])):
        hint = hint.replace(lower, spelled)
    raise ValueError(f"unknown fusion function {name!r}: {hint}")
