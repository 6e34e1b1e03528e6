"""The rules that can refuse a merge. A knowledge base's build and a run both go by them."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np
from msgspec import Struct, structs
from numpy.typing import ArrayLike, NDArray

from factmill.model.iri import host

SETTING, KB, SAME_AS, KEY, SIMILARITY, ROLE = GROUNDS = (
    "setting",
    "kb",
    "sameAs",
    "key",
    "similarity",
    "role",
)
"""Why two subjects might be one, the surest first."""

MERGED = "merged"
TOO_LARGE = "cluster too large"
ONE_SOURCE = "two entities of one source"
DIFFERENT_KEYS = "different keys"
TWO_IN_KB = "two entities of the KB"
OVERRULED = "stated to be different"

MAX_CLUSTER = 20
"""The most subjects in a cluster by default, beyond one for each further source."""
MOST_IRIS = 1000
"""In one cluster, counting those that nothing describes. An article in every Wikipedia stays below it."""


class Merge(Struct, gc=False):
    """A proposal that two subjects are one, and what became of it."""

    subject: str
    other: str
    by: str
    score: float = 1.0
    evidence: str = ""
    outcome: str = ""
    """`MERGED`, or why not. Empty until it is decided."""


class Member(NamedTuple):
    iri: str
    sources: Sequence[str]
    """Those that describe it; none for an IRI that is only linked to."""
    in_kb: bool
    keys: Sequence[tuple[str, str]]
    """Property and normalised value."""
    different: Sequence[str]
    names: Collection[str] = ()
    """As keys to compare."""

    @property
    def registers(self) -> set[tuple[str, str]]:
        """Each source with the host of the IRI. In one register, two IRIs with two names are two things."""
        return {(source, host(self.iri)) for source in self.sources}

    def vouches_for(self, other: "Member") -> bool:
        """Whether a link between the two needs no further doubt: one register has both, or one name."""
        return bool(self.registers & other.registers or set(self.names) & set(other.names))


@dataclass
class _Cluster:
    members: list[Member]
    iris: set[str]
    sources: set[str]
    in_kb: bool
    different: set[str]
    keys: dict[str, set[str]] = field(default_factory=dict)
    names: dict[tuple[str, str], set[str]] = field(default_factory=dict)
    """By register."""

    @classmethod
    def of(cls, member: Member) -> "_Cluster":
        cluster = cls([member], {member.iri}, set(member.sources), member.in_kb, set(member.different))
        for name, value in member.keys:
            cluster.keys.setdefault(name, set()).add(value)
        cluster.names = {register: set(member.names) for register in member.registers if member.names}
        return cluster

    def objection(self, other: "_Cluster", by: str) -> str:
        if by == SETTING:
            return ""
        if not self.different.isdisjoint(other.iris):
            return OVERRULED
        if self.in_kb and other.in_kb:
            return TWO_IN_KB
        if any(values.isdisjoint(other.keys.get(name, values)) for name, values in self.keys.items()):
            return DIFFERENT_KEYS
        return ONE_SOURCE if by == SIMILARITY and not self.sources.isdisjoint(other.sources) else ""

    def absorb(self, other: "_Cluster") -> None:
        self.members += other.members
        self.iris |= other.iris
        self.sources |= other.sources
        self.different |= other.different
        self.in_kb |= other.in_kb
        for name, values in other.keys.items():
            self.keys.setdefault(name, set()).update(values)
        for register, names in other.names.items():
            self.names.setdefault(register, set()).update(names)


def _told_apart(clusters: Iterable[_Cluster]) -> bool:
    """Whether some register lists two of these, with no name in common."""
    seen: dict[tuple[str, str], set[str]] = {}
    for cluster in clusters:
        for register, names in cluster.names.items():
            if seen.setdefault(register, set(names)).isdisjoint(names):
                return True
            seen[register] |= names
    return False


class Clusters:
    """Members that start apart and are joined by the proposals that no rule refuses."""

    def __init__(self, members: Iterable[Member], max_cluster: int = MAX_CLUSTER) -> None:
        self._members = {member.iri: member for member in members}
        self._of = {iri: _Cluster.of(member) for iri, member in self._members.items()}
        self._max_cluster = max_cluster

    def decide(self, proposals: Iterable[Merge]) -> Iterator[Merge]:
        """Try the proposals, surest first. One that earlier merges already imply is not returned."""
        ordered = sorted(proposals, key=lambda m: (GROUNDS.index(m.by), -m.score, m.subject, m.other))
        for by, group in groupby(ordered, key=lambda merge: merge.by):
            merges = list(group)
            if by in (SAME_AS, KEY):
                merges = self._refusing(merges, self._too_large, TOO_LARGE)
            yield from self._follow_links(merges) if by == SAME_AS else self._make(merges)

    def _follow_links(self, merges: Sequence[Merge]) -> Iterator[Merge]:
        """A chain must not join what one source tells apart. Its links that nothing vouches for give way."""
        vouched: dict[bool, list[Merge]] = {True: [], False: []}
        for merge in merges:
            vouched[self._members[merge.subject].vouches_for(self._members[merge.other])].append(merge)
        for merge in vouched[True]:
            direct = self._members[merge.subject].registers & self._members[merge.other].registers
            yield from self._make([merge] if direct else self._refusing([merge], _told_apart, ONE_SOURCE))
        yield from self._make(self._refusing(vouched[False], _told_apart, ONE_SOURCE))

    def _make(self, merges: Iterable[Merge]) -> Iterator[Merge]:
        for merge in merges:
            one, other = self._of[merge.subject], self._of[merge.other]
            if one is not other:
                refusal = merge.outcome or one.objection(other, merge.by)
                if not refusal:
                    self._join(one, other)
                yield structs.replace(merge, outcome=refusal or MERGED)

    def groups(self) -> list[list[Member]]:
        distinct = {id(cluster): cluster.members for cluster in self._of.values()}
        return [members for members in distinct.values() if len(members) > 1]

    def _join(self, one: _Cluster, other: _Cluster) -> None:
        smaller, larger = sorted((one, other), key=lambda cluster: len(cluster.members))
        larger.absorb(smaller)
        self._of.update(dict.fromkeys(smaller.iris, larger))

    def _refusing(
        self, merges: Sequence[Merge], is_wrong: Callable[[list[_Cluster]], bool], reason: str
    ) -> list[Merge]:
        """Refuse those that together would make a wrong cluster, so that none is left half built."""
        neighbours: dict[int, list[_Cluster]] = {}
        for merge in merges:
            one, other = self._of[merge.subject], self._of[merge.other]
            if not merge.outcome and not one.objection(other, merge.by):
                neighbours.setdefault(id(one), []).append(other)
                neighbours.setdefault(id(other), []).append(one)
        wrong: set[int] = set()
        for merge in merges:
            reached, joined = [self._of[merge.subject]], []
            for cluster in reached:
                if (further := neighbours.pop(id(cluster), None)) is not None:
                    reached += further
                    joined.append(cluster)
            if is_wrong(joined):
                wrong.update(map(id, joined))
        return [
            structs.replace(merge, outcome=merge.outcome or reason)
            if id(self._of[merge.subject]) in wrong
            else merge
            for merge in merges
        ]

    def _too_large(self, clusters: Iterable[_Cluster]) -> bool:
        members = [member for cluster in clusters for member in cluster.members]
        sources = Counter(min(member.sources) for member in members if member.sources)
        return len(members) > max(MOST_IRIS, self._max_cluster) or (
            sources.total() - len(sources) >= self._max_cluster
        )


def components(size: int, one: ArrayLike, other: ArrayLike) -> NDArray[np.int32]:
    """A number for each of `size` nodes, the same for those that the edges connect."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(np.size(one), bool), (one, other)), shape=(size, size))
    return np.asarray(connected_components(graph, directed=False)[1])
