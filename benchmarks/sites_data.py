"""The data folder's templated sites, for the benchmark and for fitting the ranking's weights."""

import csv
import json
import re
import tarfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import turbohtml

from factmill.extractors.sites.cleanup import trim
from factmill.model.values import loose_key

NAMES = ("name", "title", "model", "scientific_name")
"""The attributes that name a page's subject, which no site lacks."""
FOREIGN = {
    "auto": ["movie/director", "job/date_posted"],
    "book": ["movie/director", "restaurant/phone", "nbaplayer/team"],
    "camera": ["book/author", "nbaplayer/team"],
    "job": ["book/author", "auto/price"],
    "movie": ["restaurant/cuisine", "job/date_posted", "nbaplayer/team"],
    "nbaplayer": ["book/author", "book/publication_date", "camera/price"],
    "restaurant": ["movie/director", "movie/genre", "book/publisher"],
    "species": ["movie/director", "job/date_posted"],
    "university": ["book/author", "book/publication_date", "restaurant/cuisine"],
}
"""For each vertical, attributes of others that its sites lack, though most show the like. Model-labelled."""
_PARTS = re.compile(r"[,/(]|(?<=[A-Z]{2})-(?=\D)")


class Case(NamedTuple):
    name: str
    vertical: str
    size: str
    multi_valued: list[str]
    absent: list[str]
    pages: Path
    gold: dict[str, dict[str, list[str]]]
    """By file name."""
    gazetteers: dict[str, Path]
    """By track."""


def unpack(data: Path, scratch: Path, names: list[str] | None = None) -> list[Case]:
    folder = data / "sites"
    with tarfile.open(folder / "gazetteers.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
    with (folder / "sites.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if not names or row["site"] in names]
    return [_case(row, folder, scratch) for row in rows]


def _case(row: dict[str, str], folder: Path, scratch: Path) -> Case:
    name, vertical = row["site"], row["vertical"]
    with tarfile.open(folder / "pages" / f"{name}.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
    lines = map(json.loads, (folder / "gold" / f"{name}.jsonl").read_text().splitlines())
    tracks = {track: scratch / track / vertical for track in ("peer", "kb")}
    return Case(
        name,
        vertical,
        row["size"],
        row["multi_valued"].split(","),
        row["absent"].split(","),
        scratch / name,
        {line["page"]: line["values"] for line in lines},
        {track: path for track, path in tracks.items() if path.is_dir()},
    )


def foreign_lists(case: Case) -> list[Path]:
    return [case.gazetteers["peer"].parent / f"{name}.txt" for name in FOREIGN[case.vertical]]


def lacking(case: Case, attribute: str, names: list[str], scratch: Path) -> Case:
    """Some of its pages with one attribute's values and label taken out. Whatever looks like them stays."""
    folder = scratch / f"{case.name}-without-{attribute}"
    folder.mkdir(exist_ok=True)
    trees = {name: turbohtml.parse((case.pages / name).read_bytes()) for name in names}
    before = {name: _take_out(tree, case.gold[name][attribute]) for name, tree in trees.items()}
    labels = Counter(text for own in before.values() for text in {node.data.strip() for node in own})
    for name, tree in trees.items():
        for node in before[name]:
            if labels[node.data.strip()] > len(names) / 3 and len(node.data.strip()) < 40:
                node.data = ""
        (folder / name).write_text("\ufeff" + tree.html, "utf-8")
    gold = {name: case.gold[name] | {attribute: []} for name in names}
    return case._replace(name=folder.name, pages=folder, gold=gold, absent=[attribute])


def _take_out(tree: turbohtml.Document, values: list[str]) -> list[turbohtml.Text]:
    """Returns the texts that stood just before the values."""
    wanted = {loose_key(trim(value)) for value in values}
    whole = [value.rpartition(": ")[2] for value in values]
    # A page that still shows the `PG` of `PG (Parental Guidance)`, or one of two cuisines, lacks nothing.
    parts = [part for value in whole for part in _PARTS.split(value) if re.search(r"[^\W\d]{2}", part)]
    texts = sorted(filter(None, map(trim, {*whole, *parts})), key=lambda text: (-len(text), text))
    inside = re.compile("|".join(rf"(?<!\w){re.escape(text)}(?!\w)" for text in texts) or "$^", re.I)
    before, last = [], None
    for node in [node for node in tree.descendants if isinstance(node, turbohtml.Text)]:
        text = " ".join(node.data.split())
        is_value = len(text) < 300 and loose_key(trim(text)) in wanted
        if is_value or (found := inside.search(text)):
            node.data = "" if is_value or len(found[0]) > len(text) / 2 else inside.sub("", text)
            before += [last] * (last is not None and not node.data)
        elif any(map(str.isalnum, text)):
            last = node
    for element in tree.select("[content]"):
        element.attrs["content"] = inside.sub("", element.attr("content") or "")
    return before
