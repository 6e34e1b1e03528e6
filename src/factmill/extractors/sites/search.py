"""The search for one attribute on one template: what a text or a label says about it."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from heapq import nlargest
from operator import itemgetter
from statistics import fmean

from factmill.extractors.sites.agreement import plain, shows
from factmill.extractors.sites.cleanup import Cleanup, clean, trim
from factmill.extractors.sites.columns import NodeColumn
from factmill.extractors.sites.likeness import LikenessJudge
from factmill.extractors.sites.nodes import PageNode, stem
from factmill.extractors.sites.pages import Template, in_head
from factmill.extractors.sites.seeds import Seed
from factmill.extractors.sites.senses import senses
from factmill.kb.names import readable
from factmill.model.iri import local_name
from factmill.model.values import Text, Value, loose_key

_RESPELLED = 0.95


class Search:
    def __init__(self, template: Template, seed: Seed) -> None:
        self.template = template
        self.seed = seed
        self.judge = LikenessJudge(seed.gazetteer, template.background)
        own = readable(local_name(seed.name) if "://" in seed.name else seed.name.rpartition(":")[2])
        synonyms, contraries = senses(plain(own).split())
        self._contraries = frozenset(contraries)
        names = map(plain, (own, *seed.labels, *seed.gazetteer.labels, *synonyms))
        self._names = [name.split() for name in names if name]
        self._named: dict[str, float] = {}
        self._likest: dict[int, list[tuple[float, PageNode]]] = {}

    def named_by(self, words: str) -> float:
        """How much of the attribute's name is among some normalised words."""
        if words not in self._named:
            shares = (fmean(_among(word, words) for word in name) for name in self._names)
            self._named[words] = max(shares, default=0.0)
        return self._named[words]

    def is_denied_by(self, words: str) -> bool:
        """Whether they name a lookalike, as "Fax" does for a phone number."""
        return not self._contraries.isdisjoint(words.split())

    def is_spelled_by(self, words: str) -> bool:
        """Whether they have the attribute's very name, give or take a plural: "Published" is no publisher."""
        own = set(map(stem, words.split()))
        return any(own.issuperset(map(stem, name)) for name in self._names)

    @cached_property
    def is_labelled(self) -> bool:
        """Whether some short text that most pages have names the attribute."""
        return any(self.named_by(label) >= 0.5 for label in self.template.labels)

    def likest(self, page: int) -> list[tuple[float, PageNode]]:
        """The visible nodes of a page that are most like the known values."""
        if page not in self._likest:
            visible = (node for node in self.template.pages[page].nodes if not in_head(node))
            judged = [(self.judge(trim(n.text)).overall, n) for n in visible if len(n.text) < 200]
            self._likest[page] = nlargest(40, judged, key=itemgetter(0))
        return self._likest[page]

    def is_expected(self, page: int, text: str) -> bool:
        return any(shows(text, value) for value in self.seed.expected.get(page, ()))

    def agreement(self, column: NodeColumn, cleanup: Cleanup) -> float:
        """With the expected values, as an F1 over the pages that have some or say that they have none."""
        hits, shown, due = 0.0, 0, 0
        for number, wanted in self.seed.expected.items():
            found = dict.fromkeys(v for n in column.cells.get(number, ()) for v in clean(cleanup, n.text))
            right = [self.is_expected(number, text) for text in found]
            if any(right):
                hits += self._credit(right, len(wanted)) * self._fidelity(found, wanted)
            shown, due = shown + bool(found), due + bool(wanted)
        return 2 * hits / (shown + due) if hits else 0.0

    def _fidelity(self, found: Iterable[str], wanted: Sequence[Value]) -> float:
        """`Memento (2000)` names the same film, but new entities should be named as the known ones are."""
        texts = {loose_key(value.text) for value in wanted if isinstance(value, Text)}
        is_verbatim = self.seed.exact or not texts or not texts.isdisjoint(map(loose_key, found))
        return 1.0 if is_verbatim else _RESPELLED

    def _credit(self, right: list[bool], wanted: int) -> float:
        """Examples list all of a page's values. A knowledge base may have fewer than the page, or more."""
        if self.seed.exact:
            return 0.6 * right[0] + 0.8 * sum(right) / (len(right) + max(wanted, sum(right)))
        return 0.5 * right[0] + 0.4 + 0.1 * fmean(right)


def _among(word: str, words: str) -> bool:
    """Whether the word is there, give or take its ending. A long one may be part of a compound."""
    if len(word) < 4:
        return word in words.split()
    start = stem(word)[: max(5, len(word) - 6)]
    return start in words if len(start) > 4 else f" {start}" in f" {words}"
