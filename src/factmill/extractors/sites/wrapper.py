"""The wrapper file: for each site its template's marks, and a rule for each attribute."""

from functools import lru_cache
from typing import Literal

import msgspec
import tomli_w
from msgspec import Struct, field
from msgspec.structs import replace
from turbohtml import XPath

from factmill.extractors.sites import kinds
from factmill.extractors.sites.cleanup import Cleanup
from factmill.extractors.sites.templates import is_mark
from factmill.model.errors import FactmillError, suggest
from factmill.model.iri import expand
from factmill.store.files import Location, write_learned
from factmill.store.text import read_text
from factmill.store.toml import parse_toml

FORMAT_VERSION = 1
ENTITY = "entity"

Looks = Literal["", "words", "digits", "mixed"]


@lru_cache(maxsize=4096)
def compiled(xpath: str) -> XPath:
    return XPath(xpath, smart_strings=True)


class Path(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """One way to read an attribute."""

    xpath: str
    clean: Cleanup = Cleanup()
    check: str = ""
    """An XPath that is true while the positions in `xpath` still mean what they did."""
    confidence: float = 1.0
    support: int = 0
    """On how many of the site's `pages` it found a value."""
    samples: list[str] = []

    def __post_init__(self) -> None:
        for xpath in (self.xpath, self.check or "."):
            try:
                compiled(xpath)
            except ValueError as error:
                raise ValueError(f"{xpath!r} is not an XPath ({error}): correct it") from None
        if not 0 <= self.confidence <= 1:
            raise ValueError("a confidence lies between 0 and 1")


class Rule(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """How to read one attribute, and what it means."""

    attribute: str
    xpath: str
    clean: Cleanup = Cleanup()
    check: str = ""
    confidence: float = 1.0
    support: int = 0
    samples: list[str] = []
    many: bool = True
    """Without this, only a page's first value is kept."""
    shown: bool = False
    """Texts that are hidden or struck out are passed over. An element is always read as it is displayed."""
    label: str = ""
    """What the site calls it. This helps to find the attribute on other sites."""
    property: str = ""
    datatype: str = ""
    """`entity` for a value that names an entity."""
    unit: str = ""
    scale: int = 1
    """1000 where the label says "thousands"."""
    time: str = ""
    """When the values hold, if the label says so."""
    decimal: Literal["", ".", ","] = ""
    day_first: bool | None = None
    key: bool = False
    kind: str = ""
    """A value that is not of this kind is withheld."""
    looks: Looks = ""
    """A value that looks otherwise is flagged."""
    varies: bool = False
    """The pages it was learned on had different values."""
    fallback: list[Path] = []
    """Tried in turn where `xpath` finds nothing."""
    alternative: list[Path] = []
    """The runners-up, best first. They are never applied."""

    def __post_init__(self) -> None:
        self.path()
        if self.scale < 1:
            raise ValueError("`scale` is what each number is multiplied by: write 1 or more")
        if self.kind and self.kind not in kinds.KINDS:
            raise ValueError(f"unknown kind {self.kind!r}: {suggest(self.kind, kinds.KINDS)}")
        for name in filter(
            None, (self.property, self.unit, "" if self.datatype == ENTITY else self.datatype)
        ):
            expand(name)

    def path(self) -> Path:
        return Path(**{name: getattr(self, name) for name in Path.__struct_fields__})

    def choosing(self, number: int) -> "Rule":
        """With one of its alternatives, counted from 0, in place of its own path.

        What was learned about the old path's values no longer holds, so those checks go. Nor does the
        alternative's confidence, which only said that the other path was likelier.
        """
        others = [self.path(), *(path for n, path in enumerate(self.alternative) if n != number)]
        chosen = msgspec.structs.asdict(self.alternative[number]) | {"confidence": 1.0}
        return replace(
            self, **chosen, label="", kind="", looks="", varies=False, fallback=[], alternative=others
        )


class Site(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """One template. With no marks, it fits every page."""

    name: str = "site"
    class_: str = field(default="", name="class")
    subject: str = ""
    """The attribute that names what a page is about."""
    pages: int = 0
    """How many it was learned on."""
    needs: int = 1
    """A page on which fewer rules find a value is not about an entity of the class."""
    own_domain_only: bool = False
    """It reads no pages of other domains, even if they have its template."""
    marks: list[str] = []
    abstained: dict[str, str] = {}
    """The attributes that it does not show, each with the reason."""
    rules: list[Rule] = field(default_factory=list, name="rule")

    def __post_init__(self) -> None:
        names = [rule.attribute for rule in self.rules]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two rules read {twice[0]!r}: make one a [[site.rule.fallback]] of the other")
        if self.subject and self.subject not in names:
            raise ValueError(f"no rule reads the subject {self.subject!r}: {suggest(self.subject, names)}")
        if odd := [mark for mark in self.marks if not is_mark(mark)]:
            raise ValueError(f"{odd[0]!r} is not a mark: write it as div#id, div.class or ul > li")
        if self.class_:
            expand(self.class_)

    @property
    def domain(self) -> str:
        """Its name, less the number that tells two templates of one site apart."""
        return self.name.partition(" (")[0]


class Wrapper(Struct, kw_only=True, forbid_unknown_fields=True):
    format: int = FORMAT_VERSION
    sites: list[Site] = field(default_factory=list, name="site")

    def __post_init__(self) -> None:
        names = [site.name for site in self.sites]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two sites have the name {twice[0]!r}: give each its own")

    @property
    def attributes(self) -> list[str]:
        """Those of all its sites, abstentions included, so that records line up."""
        return sorted(
            {a for site in self.sites for a in (*(r.attribute for r in site.rules), *site.abstained)}
        )


def parse_wrapper(text: str, name: str) -> Wrapper:
    """`name` is its file, for messages."""
    return parse_toml(text, Wrapper, name, FORMAT_VERSION)


def wrapper_text(wrapper: Wrapper) -> str:
    content = msgspec.to_builtins(wrapper)
    sections = [f"format = {wrapper.format}\n", *(_section("site", site) for site in content["site"])]
    return "\n".join(sections)


def _section(name: str, table: dict[str, object]) -> str:
    """tomli_w would put a short rule on one line, and a clean-up far below its XPath."""
    lines, below = [f"[[{name}]]\n"], []
    for key, value in table.items():
        if key in ("rule", "fallback", "alternative") and isinstance(value, list):
            below += [_section(f"{name}.{key}", item) for item in value]
        elif isinstance(value, dict):
            lines += [f"{key}.{tomli_w.dumps({inner: item})}" for inner, item in value.items()]
        else:
            lines.append(tomli_w.dumps({key: value}))
    return "\n".join(["".join(map(_on_one_line, lines)), *below])


def _on_one_line(setting: str) -> str:
    joined = setting.replace("[\n    ", "[").replace(",\n]", "]").replace("\n    ", " ")
    return joined if len(joined) <= 110 or setting.startswith("marks") else setting


def load_wrapper(path: Location) -> Wrapper:
    wrapper = parse_wrapper(read_text(path), str(path))
    if not wrapper.sites:
        raise FactmillError(f"{path} holds no [[site]]: make a wrapper with `factmill sites learn`")
    return wrapper


def save_wrapper(wrapper: Wrapper, path: Location, *, force: bool = False) -> None:
    """Never over a file that a person edited, unless forced."""
    write_learned(path, wrapper_text(wrapper), force=force)
