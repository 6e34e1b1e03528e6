"""Facts from prose, with only a KB and inputs: two labelled corpora, articles without tables, and CPU."""

import gzip
import json
import runpy
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path

import harness
import turbohtml

import factmill
from factmill.extractors.base import Environment
from factmill.extractors.prose.extractor import ProseExtractor, ProseSettings
from factmill.extractors.text.extractor import TextExtractor
from factmill.model.context import Context
from factmill.model.document import Document

CORPORA = ("knowledgenet", "redocred")
THRESHOLDS = (0.1, 0.15, 0.3, 0.4)
HALVES = ("tuning", "held out")


def run_project(folder: Path, kb: Path, inputs: Path, threshold: float | None = None) -> Path:
    """Run, or run again with another threshold. Returns the exported new facts; the run is `folder/out`."""
    folder.mkdir(exist_ok=True)
    fusion = "" if threshold is None else f"[fusion]\nthreshold = {threshold}\n"
    (folder / "factmill.toml").write_text(f'kb = "{kb}"\n{fusion}[[source]]\ninputs = ["{inputs}"]\n')
    factmill.run(folder / "factmill.toml", workers=0).export(folder / "new.nt", new=True)
    return folder / "new.nt"


def built(kbs: Path, source: Path) -> Path:
    """The KB of a data set's folder."""
    path = kbs / f"{source.name}.sqlite"
    if not path.exists():
        factmill.build_knowledge_base([source / "kb.nt.gz"], path)
    return path


def scorer(data: Path, name: str) -> dict:
    return runpy.run_path(str(data.parent / "scorers" / f"{name}.py"))


def half_of(document: str) -> str:
    return HALVES[zlib.crc32(document.encode()) % 2]


def scores(data: Path, corpus: str, exported: Path) -> dict[str, tuple[float, float, float]]:
    """Precision, recall and F1 of each half of the documents. A fact goes with its surest claim."""
    scoring, run = scorer(data, "prose"), factmill.Run(exported.parent / "out")
    gold = scoring["Gold"](data / "prose" / corpus)
    ids = {row["key"]: row["id"] for row in run.documents().to_pylist()}
    halves = {}
    for claim in sorted(run.claims().to_pylist(), key=lambda claim: claim["confidence"]):
        item, half = (claim["subject"], claim["predicate"]), half_of(ids[claim["document"]])
        halves[item] = halves[*item, claim["object"]] = half
    triples = sorted(set(scoring["triples"](exported)))
    verdicts: dict[str, list[bool]] = {half: [] for half in HALVES}
    for triple, verdict in zip(triples, gold.judge(triples), strict=True):
        if verdict is not None:
            verdicts[halves.get(triple) or halves[triple[:2]]].append(verdict)
    found = {}
    for half, judged in verdicts.items():
        right, needed = sum(judged), sum(f["need"] and half_of(f["doc"]) == half for f in gold.facts)
        found[half] = (right / max(len(judged), 1), right / needed, 2 * right / (len(judged) + needed))
    return found


def corpus_rows(
    data: Path, kbs: Path, corpus: str, folder: Path, thresholds: tuple[float, ...]
) -> list[list[object]]:
    given = built(kbs, data / "prose" / corpus), data / "prose" / corpus / "docs.jsonl.gz"
    tried = {cut: scores(data, corpus, run_project(folder, *given, cut)) for cut in (None, *thresholds)}
    best = max(thresholds, key=lambda cut: tried[cut]["tuning"][2])
    return [[corpus, half, *tried[None][half][:2], tried[best][half][2], str(best)] for half in HALVES]


def calibration_rows(data: Path, kbs: Path, corpus: str, folder: Path) -> list[list[object]]:
    """For each tenth of confidence, the share of all the documents' new facts that is right."""
    given = built(kbs, data / "prose" / corpus), data / "prose" / corpus / "docs.jsonl.gz"
    scoring = scorer(data, "prose")
    triples = sorted(set(scoring["triples"](run_project(folder, *given, THRESHOLDS[0]))))
    facts = factmill.Run(folder / "out").facts().to_pylist()
    confidences = {(fact["subject"], fact["predicate"], fact["object"]): fact["confidence"] for fact in facts}
    tenths: dict[int, list[bool]] = {}
    for triple, verdict in zip(triples, scoring["Gold"](data / "prose" / corpus).judge(triples), strict=True):
        if verdict is not None and triple in confidences:
            tenths.setdefault(min(int(confidences[triple] * 10), 9), []).append(verdict)
    return [[corpus, str(n / 10), len(own), sum(own) / len(own)] for n, own in sorted(tenths.items())]


def records(path: Path) -> list[dict]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def without_tables(pages: Path, output: Path) -> Path:
    with gzip.open(output, "wt", compresslevel=6) as file:
        for page in records(pages):
            tree = turbohtml.parse(page["html"])
            for table in list(tree.root.iter_elements("table")):
                table.extract()
            print(json.dumps(page | {"html": tree.html}), file=file)
    return output


def article_row(data: Path, kbs: Path, folder: Path, pages: Path, threshold: float | None) -> list[object]:
    articles = data / "pages" / "articles"
    exported = run_project(folder, built(kbs, articles), pages, threshold)
    score = scorer(data, "pages")["score_articles"](exported, articles)
    return [str(threshold or "default"), score["answered"], score["precision"], score["recall"]]


def as_document(record: dict) -> Document:
    if "text" in record:
        return Document("text", record["id"], record["text"])
    known = {key: record[key] for key in ("url", "title", "lang")}
    return Document("html", record["id"], turbohtml.parse(record["html"]), **known)


def cpu_row(name: str, folder: Path, inputs: Path) -> list[object]:
    """Each document is linked by `text`, and then read by `prose` with the run's model."""
    environment = Environment(kb=factmill.Run(folder / "out").kb, folder=folder, for_fusion=True)
    prose = ProseExtractor(ProseSettings(model="out/learned/prose.toml"), environment)
    steps: list[Callable] = [TextExtractor(None, environment).extract, prose.extract]
    seconds = [0.0, 0.0]
    for document in map(as_document, records(inputs)):
        for n, step in enumerate(steps):
            start = time.process_time()
            list(step(document, Context()))
            seconds[n] += time.process_time() - start
    return [name, *seconds, seconds[1] / seconds[0]]


def main() -> None:
    arguments = harness.parser(__doc__).parse_args()
    data, corpora = arguments.data, CORPORA[:1] if arguments.quick else CORPORA
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        kbs = arguments.kbs or folder
        kbs.mkdir(parents=True, exist_ok=True)
        thresholds = THRESHOLDS[:1] if arguments.quick else THRESHOLDS
        rows = [
            row for corpus in corpora for row in corpus_rows(data, kbs, corpus, folder / corpus, thresholds)
        ]
        header = ["corpus", "documents", "precision", "recall", "best F1", "at threshold"]
        harness.print_table("New facts from labelled corpora", header, rows)
        rows = [row for corpus in corpora for row in calibration_rows(data, kbs, corpus, folder / corpus)]
        harness.print_table("Calibration", ["corpus", "confidence from", "facts", "share right"], rows)
        costs = [cpu_row(c, folder / c, data / "prose" / c / "docs.jsonl.gz") for c in corpora]
        if not arguments.quick:
            pages = without_tables(data / "pages" / "articles" / "pages.jsonl.gz", folder / "pages.jsonl.gz")
            rows = [article_row(data, kbs, folder / "articles", pages, cut) for cut in (None, 0.3)]
            harness.print_table(
                "Articles without tables", ["threshold", "answered", "precision", "recall"], rows
            )
            costs.append(cpu_row("articles", folder / "articles", pages))
        harness.print_table("CPU seconds", ["text", "linking", "reading", "ratio"], costs)


if __name__ == "__main__":
    main()
