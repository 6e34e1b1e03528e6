"""Filing a few more names in the index of a knowledge base."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec import msgpack, structs

from factmill.kb.backend import CachedTable, Postings
from factmill.kb.building.name_index import MAX_POSTINGS, name_rows
from factmill.kb.building.output import Output
from factmill.kb.fuzzy import word_ends
from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import prefixes, words
from factmill.kb.records import Candidate, Entity, Name, NameKind


class NamePatch:
    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self._candidates: defaultdict[str, list[Candidate]] = defaultdict(list)
        self._texts: dict[str, tuple[str, str, str, str]] = {}

    def add(self, entity: Entity, names: Mapping[str, NameKind]) -> None:
        if rows := name_rows(entity, names, ()):
            for key, _, _, record in rows:
                self._candidates[key].append(msgpack.decode(record, type=Candidate))
            label, *others = [key for key, *_ in rows]
            self._texts[entity.iri] = entity.iri, label, " ".join(others), " ".join(words(entity.description))

    def write(self, output: Output) -> int:
        """Returns how many of the names are new."""
        starts = {start for key in self._candidates for start in prefixes(key)}
        names = dict(self._kb.lookup({*self._candidates, *starts}))
        new = sorted(key for key in self._candidates if not names.get(key, Name()).candidates)
        renamed: set[str] = set()
        for key, added in self._candidates.items():
            entry = names.get(key, Name())
            bearers = {candidate.iri: candidate for candidate in entry.candidates}
            renamed.update(candidate.iri for candidate in added if candidate.iri not in bearers)
            bearers |= {candidate.iri: _joined(candidate, bearers.get(candidate.iri)) for candidate in added}
            ordered = sorted(bearers.values(), key=lambda c: (-c.count, -c.popularity, len(c.iri), c.iri))
            names[key] = structs.replace(entry, candidates=tuple(ordered))
        for start in starts:
            names[start] = structs.replace(names.get(start, Name()), extends=True)
        output.put("name", sorted(names.items()))
        output.writer.index([self._texts[iri] for iri in sorted(renamed)])
        self._write_words(new, output)
        return len(new)

    def _write_words(self, keys: list[str], output: Output) -> None:
        """New names come last among a word's, as the least popular."""
        holding = defaultdict(list)
        for key in keys:
            for word in set(key.split(" ")):
                holding[word].append(key)
        postings = CachedTable[Postings](self._kb.backend, "word", Postings, 0).get(holding)
        filed = defaultdict(list)
        for word, more in sorted(holding.items()):
            if old := postings.get(word):
                listed = [*old.keys.split("\n")[: max(MAX_POSTINGS - len(more), 0)], *more]
                postings[word] = Postings(old.count + len(more), "\n".join(listed))
            else:
                postings[word] = Postings(len(more), "\n".join(more))
                for end in word_ends(word):
                    filed[end].append(word)
        output.put("word", postings.items())
        spellings = CachedTable[str](self._kb.backend, "spelling", str, 0).get(filed)
        output.put(
            "spelling",
            (
                (end, " ".join(sorted([*spellings.get(end, "").split(), *more])))
                for end, more in filed.items()
            ),
        )


def _joined(new: Candidate, old: Candidate | None) -> Candidate:
    """The old one has the counts of its anchors."""
    if old is None:
        return new
    return structs.replace(old, kind=min(old.kind, new.kind), spellings=new.spellings | old.spellings)
