"""Linking: accuracy by cross-validation over whole corpora, calibration, and speed beside spaCy.

With --write-weights it also trains the weights that ship, on all the corpora.
"""

import gc
import gzip
import json
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from harness import factmill, measure, parser, print_table
from turbohtml import Text

from factmill.kb.build import build_kb
from factmill.kb.interface import KnowledgeBase
from factmill.kb.open import open_kb
from factmill.linking.gold import GoldDocument, GoldMention, read_gold
from factmill.linking.linker import Linker
from factmill.linking.mention import Mention
from factmill.linking.training import Lesson, lesson, train
from factmill.linking.weights import Weights
from factmill.model.vocab import RDFS_LABEL
from factmill.report.score import links
from factmill.sources.read import read_documents

PAGES = "wikipedia-pages"
LANGUAGES = ("de", "fr", "it", "en")
VARIANT_WEIGHT = 0.5
LANGUAGE_WEIGHTS = {"news100": 0.5, "hipe": 0.5, "moro": 0.25, "semeval": 0.0}
"""A few names dominate Moro. SemEval has the same stories in each language, so it is never trained on."""
SPACY_STEP = 4
"""spaCy is timed on one document in so many."""
SPACY = """
import json, sys, time, spacy
nlp = spacy.load("en_core_web_sm", enable=["ner"])
texts = [json.loads(line)["text"] for line in open(sys.argv[1], encoding="utf-8")]
start = time.process_time()
for _ in nlp.pipe(texts): pass
print(time.process_time() - start, file=sys.stderr)
"""


@dataclass
class Trial:
    """One corpus against one graph."""

    graph: str
    corpus: str
    kb: KnowledgeBase
    lessons: list[Lesson]


def built(data: Path, work: Path, name: str) -> KnowledgeBase:
    path, wiki = work / f"{name}.sqlite", data / "wiki"
    if not path.exists():
        arguments = [data / name.partition("-")[0] / "kb.nt.gz"]
        if name.startswith("lang-"):
            arguments = [data.parent / "languages" / name[5:] / "kb.nt.gz", "--lang", name[5:]]
        elif name == "wiki":
            arguments += ["--anchors", wiki / "anchors.tsv.gz", "--link-counts", wiki / "linkprob.tsv.gz"]
        elif name == "wiki-labels":
            arguments = [work / "labels.nt"]
            with gzip.open(wiki / "kb.nt.gz") as triples:
                arguments[0].write_bytes(b"".join(line for line in triples if RDFS_LABEL.encode() in line))
        factmill("kb", "build", *arguments, "-o", path, "--workers", 1)
        (work / "labels.nt").unlink(missing_ok=True)
    return open_kb(path)


def small_graph(kb: KnowledgeBase, documents: list[GoldDocument], path: Path) -> KnowledgeBase:
    """A graph such as a user's own: what these documents are about, with a few namesakes."""
    if path.exists():
        return open_kb(path)
    entities = kb.entities(m.iri for document in documents for m in document.mentions if m.iri)
    namesakes = kb.candidates(entity.label for entity in entities.values())
    iris = {*entities, *(candidate.iri for some in namesakes.values() for candidate in some[:2])}
    return build_kb([fact for facts in kb.facts(sorted(iris)).values() for fact in facts], path)


def editors_links(data: Path) -> Iterator[GoldDocument]:
    """The Wikipedia pages as a corpus: a link in a paragraph is a mention, and NIL if the gold lacks it."""
    gold = links.read_rows(data / "warc" / f"{PAGES}.gold.tsv.gz")
    for page in read_documents([str(data / "warc" / f"{PAGES}.warc.gz")]):
        text, mentions = "", []
        for paragraph in page.tree.select("p"):
            for node in paragraph.descendants:
                if isinstance(node, Text) and not node.parent.closest("sup"):
                    link = node.parent.closest("a:not(.external)")
                    if link and link.text == node.data and node.data != node.data.lower():
                        iri = gold.get((page.id, node.data.strip()))
                        mentions.append(GoldMention(len(text), len(text) + len(node.data), iri))
                    text += node.data
            text += "\n\n"
        yield GoldDocument(page.id, mentions, text, complete=False)


def trials(data: Path, work: Path, step: int) -> Iterator[Trial]:
    """The two benchmarks, and the same corpora against poorer and smaller graphs."""

    def trial(graph: str, corpus: str, kb: KnowledgeBase, documents: list[GoldDocument]) -> Trial:
        linker, weight = Linker(kb), 1.0 if graph in ("wiki", "geo", PAGES) else VARIANT_WEIGHT
        return Trial(graph, corpus, kb, [lesson(linker, document, weight) for document in documents[::step]])

    for graph in ("wiki", "geo"):
        kb = built(data, work, graph)
        for path in sorted((data / graph).glob("*.jsonl.gz")):
            corpus, documents = path.name.partition(".")[0], read_gold(path)
            yield trial(graph, corpus, kb, documents)
            some = documents[::3] if sum(len(d.mentions) for d in documents) > 1000 else documents
            for variant in ("wiki-no-anchors", "wiki-labels") if graph == "wiki" else ():
                yield trial(variant, corpus, built(data, work, variant), some)
            # Half of the documents are on the graph's own subject, and half are not.
            small = small_graph(kb, some[::2], work / f"small-{corpus}.sqlite")
            yield trial(f"{graph}-small", corpus, small, [within(small, document) for document in some])
    for language in LANGUAGES:
        linker = Linker(built(data, work, f"lang-{language}"))
        lessons = [
            lesson(linker, document, LANGUAGE_WEIGHTS[path.name.partition(".")[0]])
            for path in sorted((data.parent / "languages" / language).glob("*.jsonl.gz"))
            for document in read_gold(path)[::step]
        ]
        yield Trial("languages", language, linker.kb, lessons)
    yield trial(PAGES, PAGES, built(data, work, "wiki"), list(editors_links(data)))


def within(kb: KnowledgeBase, document: GoldDocument) -> GoldDocument:
    known = kb.resolve(mention.iri for mention in document.mentions if mention.iri)
    mentions = [GoldMention(m.start, m.end, known.get(m.iri or ""), m.also) for m in document.mentions]
    return GoldDocument(document.id, mentions, document.text, document.complete, document.ignore)


Answered = list[tuple[GoldDocument, list[Mention]]]


def answered(trial: Trial, weights: Weights, *, given: bool) -> Answered:
    linker = Linker(trial.kb, weights)
    threshold = linker.given_threshold if given else linker.threshold
    return [
        (
            made.document,
            [
                m
                for q in (made.given if given else made.spotted)
                for m in linker.answerer.answer(made.tokens, q, threshold)
            ],
        )
        for made in trial.lessons
        if given or made.document.complete
    ]


def accuracy_row(name: str, given: Answered, spotted: Answered) -> list[str]:
    pairs = [
        [(d, {(m.start, m.end): m.iri for m in found}) for d, found in some] for some in (given, spotted)
    ]
    total = links.end_to_end(pairs[1])
    shares = [score.recall for score in links.accuracies(pairs[0])]
    shares += [total.precision, total.recall, total.f1] if spotted else []
    return [name, *(f"{100 * share:.1f}" for share in shares), "", "", ""][:6]


def calibration(spotted: Answered) -> Iterator[list[object]]:
    outcomes = [
        (m.score, m.iri in right.get((m.start, m.end), ()))
        for document, found in spotted
        for right in [{(gold.start, gold.end): gold.right for gold in document.mentions}]
        for m in found
        if m.iri and ((m.start, m.end) in right or not document.ignores(m.start, m.end))
    ]
    for low in (0.5, 0.6, 0.7, 0.8, 0.9):
        if inside := [(score, hit) for score, hit in outcomes if low < score <= low + 0.1]:
            means = [sum(column) / len(inside) for column in zip(*inside, strict=True)]
            yield [f"{low:.1f} to {low + 0.1:.1f}", len(inside), *means]


def trained(some: list[Trial]) -> Weights:
    return train([made for trial in some for made in trial.lessons if made.weight])


def cross_validate(all_trials: list[Trial], data: Path, work: Path, scratch: Path) -> None:
    folds = {
        corpus: trained([other for other in all_trials if other.corpus != corpus])
        for corpus in dict.fromkeys(trial.corpus for trial in all_trials)
    }
    rows, totals = [], {}
    for trial in all_trials[:-1]:
        given, spotted = (answered(trial, folds[trial.corpus], given=given) for given in (True, False))
        if trial.graph in ("wiki", "geo", "languages"):
            rows.append(accuracy_row(f"{trial.graph}/{trial.corpus}", given, spotted))
        for total, more in zip(totals.setdefault(trial.graph, ([], [])), (given, spotted), strict=True):
            total += more
    rows += [accuracy_row(f"**{graph}**", *total) for graph, total in totals.items()]
    header = ["", "in-KB accuracy", "with NIL", "precision", "recall", "F1"]
    print_table("Each corpus with weights trained on the others", header, rows)
    header = ["score", "links", "mean score", "share right"]
    spotted = [pair for graph in ("wiki", "geo", "languages") for pair in totals[graph][1]]
    print_table("Calibration, end to end", header, calibration(spotted))

    weights, output = scratch / "held-out.toml", scratch / "pages.tsv"
    weights.write_text(folds[PAGES].to_toml(), "utf-8")
    crawl = data / "warc" / f"{PAGES}.warc.gz"
    rows = []
    for threshold in (0.5, 0.22):
        options = ["--weights", weights, "--threshold", threshold, "--workers", 1]
        factmill("link", crawl, "--kb", work / "wiki.sqlite", "-o", output, *options)
        scores = links.score(output, data / "warc" / f"{PAGES}.gold.tsv.gz")
        rows.append([str(threshold), *(f"{100 * score.recall:.1f}" for score in scores)])
    print_table(f"{crawl.name}, held out", ["threshold", "recall", "accuracy"], rows)


def speed(data: Path, work: Path, scratch: Path, step: int) -> Iterator[list[object]]:
    """factmill's time is that of the whole command; spaCy's leaves out starting and loading the model."""
    for graph in ("wiki", "geo"):
        documents = [d for path in sorted((data / graph).glob("*.jsonl.gz")) for d in read_gold(path)][::step]
        texts, some = scratch / "texts.jsonl", scratch / "some.jsonl"
        words = [write_texts(documents, texts), write_texts(documents[::SPACY_STEP], some)]
        kb = built(data, work, graph).backend.location
        ours = (
            words[0] / factmill("link", texts, "--kb", kb, "-o", scratch / "links.jsonl", "--workers", 1).cpu
        )
        theirs = words[1] / float(measure(sys.executable, "-c", SPACY, some).err.split()[-1])
        yield [graph, f"{words[0]:,}", f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.1f}"]


def write_texts(documents: list[GoldDocument], path: Path) -> int:
    """Returns their number of words."""
    path.write_text("".join(json.dumps({"id": d.id, "text": d.text}) + "\n" for d in documents))
    return sum(len(document.text.split()) for document in documents)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--only", choices=["accuracy", "speed"])
    options.add_argument("--write-weights", action="store_true")
    arguments = options.parse_args()
    data, step = arguments.data / "linking", 10 if arguments.quick else 1
    with tempfile.TemporaryDirectory() as temporary:
        work = arguments.kbs or Path(temporary)
        if arguments.only != "speed":
            gc.disable()  # The lessons are millions of small objects, and none is garbage.
            all_trials = list(trials(data, work, step))
            if arguments.write_weights:
                weights = trained(all_trials)
                Path(str(files("factmill.linking")), "data", "weights.toml").write_text(weights.to_toml())
            cross_validate(all_trials, data, work, Path(temporary))
        if arguments.only != "accuracy":
            header = ["graph", "words", "factmill", "spaCy's NER", "ratio"]
            print_table("Words per CPU second", header, speed(data, work, Path(temporary), step))


if __name__ == "__main__":
    main()
