"""What the groups of a run lend each other, so that one infobox profits from a thousand others."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from factmill.matching.evidence import Tally
from factmill.matching.meaning import FieldEvidence, Pool, PoolKey
from factmill.matching.readings import TypedCells


def pooled(groups: Iterable[FieldEvidence]) -> Pool:
    """Add up the evidence of groups whose fields have been compared. Fields with no label pool nothing."""
    pool: dict[PoolKey, dict[str, Tally]] = {}
    for group in groups:
        for (_, iri), comparison in group.comparisons.items():
            if comparison and comparison.grades and (key := group.pool_key(comparison.cells))[1]:
                tallies = pool.setdefault(key, {})
                tallies[iri] = tallies.get(iri, Tally()).plus(comparison.tally())
    return pool


def share_units(groups: Sequence[FieldEvidence]) -> None:
    """A property has one unit, so a group with no fact to compare takes the one that others have found."""
    typed = [c for group in groups for c in group.comparisons.values() if c and c.typed and c.typed.has_units]
    votes: dict[str, Counter[str]] = {}
    for comparison in typed:
        votes.setdefault(comparison.info.iri, Counter())[comparison.reading.unit] += int(
            comparison.tally().exact
        )
    for comparison in typed:
        unit, count = votes[comparison.info.iri].most_common(1)[0]
        if count and not comparison.grades:
            comparison.typed = TypedCells(
                comparison.cells, comparison.info, replace(comparison.reading, unit=unit)
            )
