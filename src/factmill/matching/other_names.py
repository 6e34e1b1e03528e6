"""Names that a class's members have among their values, such as a former, an official or a native one."""

from functools import lru_cache
from itertools import islice

from factmill.kb.names import readable, words
from factmill.matching.names import MINOR
from factmill.matching.profiles import GENERIC_FROM, ClassProfile
from factmill.model.values import kind_of, name_words

_NAMES = frozenset(("name", "names", "synonym", "synonyms", "alias", "formerly", "aka", "known"))
_OWN = _NAMES | frozenset(
    words(
        "former old previous earlier new original official long full short legal trade common other "
        "alternative alternate native local english birth maiden stage scientific also as"
    )
)
"""With any other word, as in `owner name`, it is the name of something else."""
_FACTS_READ = 20_000


class OtherNames:
    def __init__(self, profile: ClassProfile) -> None:
        self._kb = profile.kb
        self._generic = profile.usual_words(GENERIC_FROM) | MINOR
        self._bearers: dict[frozenset[str], set[str]] = {}
        for iri, info in profile.kb.properties().items():
            if info.datatype and not kind_of(info.datatype) and _is_own(info.label) and profile.has(info):
                for fact in islice(profile.kb.facts_with(iri), _FACTS_READ):
                    for key in self._keys(fact.object):
                        self._bearers.setdefault(key, set()).add(fact.subject)

    def _keys(self, name: str) -> list[frozenset[str]]:
        """Its words, and those that are not common in the class if they are several."""
        own = frozenset(name_words(name)) - MINOR
        return [own, own - self._generic] if len(own - self._generic) > 1 else [own] if own else []

    def bearer(self, name: str) -> str:
        """The one entity that is also called so, or ""."""
        own = frozenset(name_words(name)) - MINOR
        found = self._bearers.get(own, ())
        iri = next(iter(found)) if len(found) == 1 else ""
        # Where its label has these words too, that is the better guide: `Coins of Peru` is not `Peru`.
        label = self._kb.labels([iri]).get(iri, "") if iri else ""
        return "" if set(name_words(label)) >= own else iri


def _is_own(label: str) -> bool:
    own = words(readable(label))
    return not _NAMES.isdisjoint(own) and _OWN.issuperset(own)


@lru_cache(maxsize=64)
def other_names(profile: ClassProfile) -> OtherNames:
    return OtherNames(profile)
