"""Telling templates apart by their marks: CSS selectors for the ids, classes and nestings of a page."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from turbohtml import Document as Tree
from turbohtml import Element

from factmill.model.document import Document, digest
from factmill.model.iri import host

ALIKE = 0.5
"""Pages share a template when they share this much of their marks."""
AKIN = 0.3
"""A page or two with no template of their own join the nearest, if it is this near."""
MARKS_KEPT = 24

_SELECTOR = re.compile(r"[a-z][a-z0-9\-]*(?:[#.]| > )[A-Za-z_][\w\-]*")
_NUMBERED = re.compile(r"\d{3}")
_SHARED_SUFFIX = re.compile(r"(?:^|\.)((?:[^.]+\.)(?:(?:ac|co|com|edu|gov|net|org|or|ne)\.\w\w|[a-z\-]+))$")


def site_of(document: Document) -> str:
    """Its domain, else the folder that it lies in below the input, else the input itself."""
    if name := host(document.url):
        return domain_of(name)
    return "/".join(PurePosixPath(document.id).parts[:-1][:2]) or document.file.partition("/")[0]


def domain_of(name: str) -> str:
    """A host's, without its subdomains."""
    return match[1] if (match := _SHARED_SUFFIX.search(name)) else name


def marks(tree: Tree) -> frozenset[str]:
    found = set()
    for element in tree.select("body *"):
        tag, parent = element.tag, element.parent
        if isinstance(parent, Element):
            found.add(f"{parent.tag} > {tag}")
        if name := element.attr("id"):
            found.add(f"{tag}#{name}")
        if classes := element.attr("class"):
            found.update(f"{tag}.{name}" for name in classes.split())
    return frozenset(mark for mark in found if is_mark(mark) and not _NUMBERED.search(mark))


def marks_among(wanted: Collection[str], tree: Tree) -> frozenset[str]:
    """At least those of the wanted marks that a page has. A few are quicker to look for than all to list."""
    return frozenset(filter(tree.select_one, wanted)) if len(wanted) <= 4 * MARKS_KEPT else marks(tree)


def is_mark(text: str) -> bool:
    return _SELECTOR.fullmatch(text) is not None


def core(pages: Sequence[frozenset[str]]) -> frozenset[str]:
    """The marks of most of these pages."""
    counts = Counter(mark for page in pages for mark in page)
    return frozenset(mark for mark, count in counts.items() if 2 * count > len(pages))


def similarity(one: frozenset[str], other: frozenset[str]) -> float:
    """Any two pages share some nestings, so those count for less than ids and classes."""
    either = sum(map(_weight, one | other))
    return sum(map(_weight, one & other)) / either if either else 0.0


def _weight(mark: str) -> float:
    return 0.2 if " > " in mark else 1.0


def clusters(pages: Sequence[frozenset[str]]) -> list[list[int]]:
    """The numbers of the pages of each template, the largest template first."""
    pages = _without_own_marks(pages)
    groups: list[list[int]] = []
    cores: list[frozenset[str]] = []
    for number, page in enumerate(pages):
        nearness, nearest = _nearest(page, cores)
        if nearness < ALIKE:
            groups.append([number])
            cores.append(page)
        else:
            groups[nearest].append(number)
            if len(groups[nearest]) in (3, 7):
                cores[nearest] = core([pages[member] for member in groups[nearest]])
    return _absorb_strays(sorted(groups, key=len, reverse=True), pages)


def _without_own_marks(pages: Sequence[frozenset[str]]) -> list[frozenset[str]]:
    """Where a page plainly has a template, what only it has is content, such as its headings' ids."""
    counts = Counter(mark for page in pages for mark in page)
    shared = [frozenset(mark for mark in page if counts[mark] > 1) for page in pages]
    return [part if sum(map(_weight, part)) >= 30 else page for part, page in zip(shared, pages, strict=True)]


def _nearest(page: frozenset[str], cores: Sequence[frozenset[str]]) -> tuple[float, int]:
    return max(((similarity(page, other), n) for n, other in enumerate(cores)), default=(0.0, 0))


def _absorb_strays(groups: list[list[int]], pages: Sequence[frozenset[str]]) -> list[list[int]]:
    kept: list[list[int]] = []
    cores: list[frozenset[str]] = []
    for group in groups:
        shared = core([pages[number] for number in group])
        nearness, nearest = _nearest(shared, cores)
        if nearness >= (AKIN if len(group) < 5 else ALIKE + 0.1):
            kept[nearest] = sorted(kept[nearest] + group)
        else:
            kept.append(group)
            cores.append(shared)
    return kept


def telling_marks(own: Sequence[frozenset[str]], others: Sequence[frozenset[str]]) -> list[str]:
    """The few marks that these pages have most surely, and the site's other pages least."""
    inside = Counter(mark for page in own for mark in page)
    outside = Counter(mark for page in others for mark in page)

    def worth(mark: str) -> tuple[float, str]:
        telling = inside[mark] / len(own) - 0.5 * outside[mark] / max(len(others), 1)
        return -round(telling + 0.2 * _weight(mark), 2), digest(mark)

    return sorted(sorted(core(own), key=worth)[:MARKS_KEPT])
