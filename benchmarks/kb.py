"""Time and memory of building and opening knowledge bases, and linking speed as one grows.

The large ones are the wiki graph and as many generated entities. Their names mix the wiki graph's words with
invented ones, so that they compete with its entities as a real graph's would. Five million, with
--large, take about 10 GB in the temporary folder.
"""

import gzip
import json
import random
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Measured, factmill, parser, print_table

LABEL, COMMENT = (f"<http://www.w3.org/2000/01/rdf-schema#{name}>" for name in ("label", "comment"))
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
SYLLABLES = [
    consonant + vowel for consonant in "bdfghklmnprstvz" for vowel in ("a", "e", "i", "o", "u", "ar", "en")
]


def vocabulary(graph: Path) -> list[str]:
    """With repeats, so that a common word is drawn often."""
    with gzip.open(graph, "rt", encoding="utf-8") as lines:
        labels = (line.partition(LABEL)[2] for line in lines)
        return [word for label in labels for word in re.findall(r"\b[A-Z][a-z]{2,}\b", label)]


def generated(count: int, words: list[str]) -> Iterator[str]:
    """A label, a type and a link for each, and a description for one in four. A few draw most links."""
    chance = random.Random(count)
    for number in range(count):
        invented = "".join(chance.choices(SYLLABLES, k=chance.randint(2, 4))).title()
        name = [chance.choice(words), invented if chance.random() < 0.7 else chance.choice(words)]
        name += chance.choices(words, k=chance.random() < 0.3)
        subject = f"<http://generated.example/{number}>"
        yield f'{subject} {LABEL} "{" ".join(name)}"@en .\n'
        yield f"{subject} {TYPE} <http://generated.example/Class{number % 50}> .\n"
        target = int(count ** chance.random())
        yield f"{subject} <http://generated.example/near> <http://generated.example/{target}> .\n"
        if number % 4 == 0:
            yield f'{subject} {COMMENT} "{" ".join(chance.choices(words, k=6)).lower()}"@en .\n'


def texts(wiki: Path, path: Path, quick: bool) -> int:
    """The benchmark's documents without their answers. Returns the number of words."""
    documents = []
    for corpus in sorted(wiki.glob("*.jsonl.gz")):
        with gzip.open(corpus, "rt", encoding="utf-8") as lines:
            documents += [{"id": record["id"], "text": record["text"]} for record in map(json.loads, lines)]
    documents = documents[:: 10 if quick else 1]
    path.write_text("".join(json.dumps(document) + "\n" for document in documents))
    return sum(len(document["text"].split()) for document in documents)


def main() -> None:
    made = parser(__doc__)
    made.add_argument("--sizes", type=int, nargs="*", help="generated entities")
    arguments = made.parse_args()
    wiki = arguments.data / "linking" / "wiki"
    real = [
        wiki / "kb.nt.gz",
        "--anchors",
        wiki / "anchors.tsv.gz",
        "--link-counts",
        wiki / "linkprob.tsv.gz",
    ]
    words = vocabulary(wiki / "kb.nt.gz")
    with tempfile.TemporaryDirectory(prefix="factmill-") as temporary:
        folder = Path(temporary)
        kb, graph = folder / "kb.sqlite", folder / "generated.nt"
        length = texts(wiki, folder / "texts.jsonl", arguments.quick)
        rows = []
        usual = [20_000] if arguments.quick else [500_000, *[5_000_000] * arguments.large]
        for size in [0, *(usual if arguments.sizes is None else arguments.sizes)]:
            with graph.open("w") as stream:
                stream.writelines(generated(size, words))
            built = factmill("kb", "build", *([graph] if size else []), *real, "-o", kb)
            opened = factmill("kb", "info", kb)
            linked = factmill("link", folder / "texts.jsonl", "--kb", kb, "--workers", 0)
            rows.append(row(size, built, kb.stat().st_size, opened, length / linked.cpu))
            if not size and arguments.kbs and not (arguments.kbs / "wiki.sqlite").exists():
                shutil.copyfile(kb, arguments.kbs / "wiki.sqlite")
            kb.unlink()
    header = (
        "generated entities",
        "build s",
        "CPU s",
        "peak MB",
        "file MB",
        "`kb info` CPU s",
        "words per CPU s",
    )
    print_table("kb build of the wiki graph and generated entities, and link against it", header, rows)


def row(size: int, built: Measured, file_size: int, opened: Measured, speed: float) -> tuple[object, ...]:
    whole = (size, built.wall, built.cpu, built.peak_mb, file_size >> 20)
    return (*(f"{number:,.0f}" for number in whole), f"{opened.cpu:.2f}", f"{speed:,.0f}")


if __name__ == "__main__":
    main()
