"""The `prose` extractor: learns from the knowledge base how its properties are said, and reads the rest."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from factmill.extractors.base import Environment, Learner, Observed, Settings
from factmill.extractors.prose.learned import ProseModel, parse_model
from factmill.extractors.prose.sentence import PageOutline
from factmill.model.claim import Claim
from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.model.errors import FactmillError
from factmill.model.iri import compact
from factmill.pages.prose import prose
from factmill.store.text import read_text

# Every run asks each extractor whether it fits, so what needs a KB, NumPy or SciPy is imported on use.
if TYPE_CHECKING:
    from factmill.extractors.prose.outline import Outliner
    from factmill.extractors.prose.reading import SentenceReader
    from factmill.extractors.prose.things import Things

_GROWTH = 1.25
"""The last run's model is kept until the sample has grown or shrunk by this factor."""


class ProseSettings(Settings):
    model: str = ""
    """A `learned/prose.toml` of another run, to use without learning."""


class ProseExtractor(Learner):
    """Facts that sentences state, in the knowledge base's vocabulary."""

    name = "prose"
    accepts = ("html", "text")
    datasets = in_kb_terms = ("statements",)
    settings_type = ProseSettings
    settings: ProseSettings
    calibrated = checked = True
    sample_bytes = 6_000_000

    def __init__(self, settings: ProseSettings | None = None, environment: Environment | None = None) -> None:
        super().__init__(settings, environment)
        self.model, self._given = ProseModel(), ""
        if self.settings.model:
            path = self.environment.folder / self.settings.model
            self._given = read_text(path)
            self.model = parse_model(self._given, str(path))

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("_things", "_outliner", "_reader")}

    @cached_property
    def _things(self) -> "Things":
        from factmill.extractors.prose.things import Things

        if self.environment.kb is None:
            raise FactmillError(
                'the prose extractor needs a knowledge base: add kb = "…" to the project file'
            )
        return Things(self.environment.kb)

    @cached_property
    def _outliner(self) -> "Outliner":
        from factmill.extractors.prose.outline import Outliner

        return Outliner(self._things)

    @cached_property
    def _reader(self) -> "SentenceReader":
        from factmill.extractors.prose.reading import SentenceReader

        return SentenceReader(self.model, self._things)

    @cached_property
    def _can_learn(self) -> bool:
        from factmill.extractors.prose.vocabulary import teachable

        return bool(teachable(self._things)[0])

    def fits(self) -> bool:
        return self.environment.kb is not None and (bool(self._given) or self._can_learn)

    def needs_learning(self) -> bool:
        return not self._given

    def fingerprint(self) -> str:
        return digest(self._things.kb.fingerprint, self._given)

    def supplied_files(self) -> list[tuple[str, str]]:
        return [(f"prose/{self.settings.model}", self._given)] if self._given else []

    def observe(self, document: Document, context: Context) -> Iterator[PageOutline]:
        if self._can_learn and (page := self._outliner.outline(document)).sentences:
            yield page

    @classmethod
    def learn(cls, observed: Sequence[Observed], previous: str | None) -> str:
        pages = [msgspec.convert(page, PageOutline) for source in observed for page in source.observations()]
        size = sum(len(page.sentences) for page in pages)
        earlier = parse_model(previous, "the last run's prose.toml") if previous else None
        if (
            previous
            and earlier
            and earlier.properties
            and size / _GROWTH < earlier.sentences < size * _GROWTH
        ):
            return previous
        from factmill.extractors.prose.learning import learn_model

        extractor = next(source.extractor for source in observed if isinstance(source.extractor, cls))
        model = learn_model(sorted(pages, key=lambda page: page.key), extractor._things)
        model.sentences = size
        return model.text()

    def use(self, learned: str, name: str) -> None:
        if self.needs_learning():
            self.model = parse_model(learned, name)
            vars(self).pop("_reader", None)

    def learned_for(self, source: str) -> str | None:
        return None if self.model.properties else ""

    def extract(self, document: Document, context: Context) -> Iterator[Claim]:
        page = self._outliner.outline(document) if self.model.properties else None
        if not page or not page.sentences:
            return
        if self.model.languages and page.language not in self.model.languages:
            context.note("other language", language=page.language)
            return
        from factmill.extractors.prose.claims import claims_of

        yield from claims_of(
            list(self._reader.read(page)), self.model, prose(document), page.language, context
        )

    def summarise(self, notes: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
        model = self.model
        if not model.sentences and not model.properties:
            return {}
        section: dict[str, Any] = {
            "properties": [
                {
                    "property": compact(iri),
                    "label": learned.label,
                    "examples": learned.examples,
                    "held-out precision": round(learned.precision, 2) if learned.judged else None,
                    "said as": " | ".join(learned.phrases[:3]),
                }
                for iri, learned in sorted(model.properties.items(), key=lambda item: -item[1].examples)
            ],
            "not learned": [
                {"property": compact(iri), "reason": why} for iri, why in model.not_learned.items()
            ],
        }
        return section | ({"advice": advice} if (advice := list(self._advice(notes))) else {})

    def _advice(self, notes: Iterable[Mapping[str, Any]]) -> Iterator[str]:
        model = self.model
        if not model.properties:
            yield "sentences taught no property: add pages that state facts which the knowledge base has"
        elif self._given and not self._things.kb.properties(model.properties):
            yield f"The knowledge base has none of the properties of {self.settings.model}: drop `model`."
        if unread := sorted({note["language"] for note in notes}):
            yield (
                f"The prose model was learned in {', '.join(model.languages)}, and so does not read the "
                f"pages in {', '.join(unread[:5])}. Learn one from pages in that language."
            )
