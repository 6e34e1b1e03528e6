"""The separate values in one cell: its lines, its list items, and the links in a list."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from factmill.model.values import is_blank
from factmill.pages.tables.table import Cell, Link

_MARKS = re.compile(
    r"(?:\s?\[(?:\d{1,3}|[a-z]{1,2}|(?:note|nb|nota) ?\d+)\]|(?<=\S)\[\w{1,3}\]"
    r"|\s?[†‡]|(?<=\w\w)(?<!\*\w\w)\s?\*{1,3})+$"
)
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3})([^\s*](?:[^*]{0,300}[^\s*])?)\1(?![\w*])")
_BULLET = re.compile(r"^[•·√✓✔]\s*")
_QUOTED = re.compile(r'["“«]([^"“”«»]+)["”»]')
_SEPARATOR = re.compile(r"\s*(?:[,;/&•·|+]|\s(?:and|e|und|et|y|[-–—])\s)\s*")
_ASIDE = re.compile(r"\([^()]*\)")
_DETAILS = re.compile(
    r"\n(?:released?(?: dates?)?|recorded|(?:record )?labels?|formats?|pubblica\w+|etichetta|format[oi]) ?:",
    re.I,
)
_FRACTION = re.compile(r"(?:(?<=\d)(?:\n\+\n|[+ ]))?(?<!\d)(\d+⁄\d+)")
_FRACTION_SIGNS = {unicodedata.normalize("NFKC", sign): sign for sign in "¼½¾⅛⅜⅝⅞"}
_SLOT = "\0"
"""Stands for a link while the text around it is taken apart."""
_NAMESPACE = re.compile(
    r"(?:file|image|media|special|category|template|portal|help|wikipedia|user|talk|module|draft|book"
    r"|immagine|speciale|categoria|portale|aiuto|utente|discussione|progetto"
    r"|datei|bild|spezial|kategorie|vorlage|hilfe|benutzer|fichier|spécial|catégorie|modèle|portail|aide"
    r"|archivo|especial|categoría|plantilla|ayuda|bestand|categorie|sjabloon|plik|файл|категория|шаблон)"
    r"(?: talk)?:\S",
    re.I,
)


class CellPiece(NamedTuple):
    text: str
    link: Link | None = None


def clean(text: str) -> str:
    """Without the bullet, the footnote marks, and the quotes or Markdown asterisks that frame a value."""
    if "*" in text:
        text = _EMPHASIS.sub(r"\2", text)
    text = _BULLET.sub("", text[:-40] + _MARKS.sub("", text[-40:]))
    return quoted[1] if (quoted := _QUOTED.fullmatch(text)) else text


def lines(cell: Cell) -> list[str]:
    """A line that is only an aside in brackets belongs to the one before it."""
    return [text for text in map(clean, _join_asides(cell.value)) if not is_blank(text)]


def _join_asides(text: str) -> list[str]:
    if "⁄" in text:
        text = _FRACTION.sub(_fraction, text)
    return text.replace("\n(", " (").split("\n")


def _fraction(match: re.Match[str]) -> str:
    """Wikipedia puts a plus sign for screen readers, on a line of its own, between 1 and ½."""
    return _FRACTION_SIGNS.get(match[1]) or match[0].replace("\n+\n", " ")


def names(cell: Cell, *, strict: bool) -> list[CellPiece]:
    """The things that a cell names. If `strict`, a link within a sentence is not one: the sentence is."""
    text, links = _with_slots(cell)
    remaining = iter(links)
    pieces: list[CellPiece] = []
    # Under an album's name, the list that starts with "Released:" names other things.
    for line in _join_asides(text if strict else _DETAILS.split(text, 1)[0]):
        own = [next(remaining) for _ in range(line.count(_SLOT))]
        pieces += _line_names(line, own, strict)
    return [piece for piece in pieces if not is_blank(piece.text)]


def _with_slots(cell: Cell) -> tuple[str, list[Link]]:
    parts, links, position = [], [], 0
    value = cell.value.replace(_SLOT, "")
    for link in cell.links:
        start = value.find(link.text, position)
        if start >= 0 and not _NAMESPACE.match(link.title):
            parts += [value[position:start], _SLOT]
            links.append(link)
            position = start + len(link.text)
    return "".join([*parts, value[position:]]), links


def _line_names(line: str, links: list[Link], strict: bool) -> Iterator[CellPiece]:
    whole = clean(_restore(line, links))
    asides = [match.span() for match in _ASIDE.finditer(line) if match.start()]
    slots = [position for position, character in enumerate(line) if character == _SLOT]
    main = [link for link, at in zip(links, slots, strict=True) if not any(a < at < b for a, b in asides)]
    if not main:
        yield CellPiece(whole if strict else clean(whole.partition(" (")[0]))
        return
    items = [clean(item.strip()) for item in _SEPARATOR.split(line[:1] + _ASIDE.sub("", line[1:]))]
    if strict and any(_is_prose(item) for item in items):
        yield CellPiece(whole)
        return
    yield from (CellPiece(link.text.replace("\n", " "), link) for link in main)
    if len(main) > 1 or re.search(r"[;&]| and ", line):
        yield from (CellPiece(item) for item in items if _SLOT not in item and item[:1].isupper())


def _is_prose(item: str) -> bool:
    rest = item.replace(_SLOT, "")
    return any(map(str.isalpha, rest)) if _SLOT in item else item[:1].islower()


def _restore(line: str, links: list[Link]) -> str:
    texts = [link.text.replace("\n", " ") for link in links] + [""]
    return "".join(part + text for part, text in zip(line.split(_SLOT), texts, strict=True))
