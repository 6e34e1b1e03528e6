"""Which IRI of a cluster is written."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from factmill.kb.clusters import Member


@dataclass(frozen=True)
class Preference:
    """It looks at the cluster's own members alone, so that nothing said of other subjects renames one."""

    sources: Sequence[str]
    base: str

    def survivor(self, members: Iterable[Member], given: Collection[str]) -> str:
        """`given` are the IRIs that the last run wrote."""

        def rank(member: Member) -> tuple[bool, bool, int, bool, bool, bool, str]:
            places = [place for place, source in enumerate(self.sources) if source in member.sources]
            return (
                not member.in_kb,
                member.iri.startswith("_:"),
                min(places, default=len(self.sources)),
                member.iri not in given,
                not member.sources,
                member.iri.startswith(self.base),
                member.iri,
            )

        return min(members, key=rank).iri
