"""Wrappers for templated sites: accuracy from gazetteers and from examples, and CPU beside autoscraper."""

import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from statistics import fmean

import harness
from sites_data import NAMES, Case, lacking, unpack

from factmill.engine.core import Engine
from factmill.engine.options import Options
from factmill.extractors.sites import ranking
from factmill.model.linear import FORMAT_VERSION
from factmill.project.sites import extract_sites, learn_sites
from factmill.report.score.base import Score, read_records
from factmill.report.score.sites import Answer, answer, key, scores
from factmill.store.toml import parse_toml

EXAMPLES = 3
QUICK = ["auto-aol", "movie-imdb", "book-booksamillion"]

Answers = Mapping[str, Mapping[str, Sequence[Answer]]]
"""By page, then attribute."""


class Results:
    def __init__(self, verbose: bool) -> None:
        self.verbose = verbose
        self.f1: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def add(
        self, track: str, case: Case, attributes: Iterable[str], answers: Answers, pages: Iterable[str]
    ) -> None:
        gold = {page: {a: set(map(key, case.gold[page][a])) for a in attributes} for page in pages}
        for score in scores([(answers.get(page, {}), values) for page, values in gold.items()]):
            for group in self._groups(case, score):
                f1 = float(not score.found) if group == "absent" else score.f1
                self.f1[track][group].append(f1)
            if self.verbose and self._groups(case, score) and f1 < 0.95:
                print(f"{track}: {case.name} {score.name} {f1:.2f}", flush=True)

    @staticmethod
    def _groups(case: Case, score: Score) -> list[str]:
        attribute, by_value, _ = score.name.partition(" (values)")
        if by_value:
            return ["multi-valued"] * (attribute in case.multi_valued)
        return ["absent"] if attribute in case.absent else ["all", case.size]

    def print(self) -> None:
        rows = [
            (
                track,
                len(groups["all"]),
                *(
                    fmean(groups[name]) if groups[name] else ""
                    for name in ("all", "large", "small", "multi-valued")
                ),
                f"{sum(groups['absent']):.0f} of {len(groups['absent'])}",
            )
            for track, groups in self.f1.items()
        ]
        header = ("seeds", "pairs", "page F1", "large", "small", "lists, value F1", "absent left empty")
        harness.print_table("Accuracy", header, rows)


def learn_and_read(case: Case, engine: Engine, scratch: Path, **seeds: object) -> Answers:
    wrapper, output = scratch / f"{case.name}.toml", scratch / "records.jsonl"
    learn_sites(case.pages, wrapper, engine, force=True, **seeds)
    extract_sites(case.pages, wrapper, output, engine)
    return _answers(output)


def _answers(output: Path) -> Answers:
    records = (record for _, record in read_records(output))
    return {
        Path(r["document"]).name: {a: list(map(answer, v)) for a, v in r["values"].items()} for r in records
    }


def write_examples(case: Case, scratch: Path) -> Path:
    lines = [
        json.dumps({"page": f"{case.name}/{page}", "values": case.gold[page]})
        for page in sorted(case.gold)[:EXAMPLES]
    ]
    (path := scratch / "examples.jsonl").write_text("\n".join(lines))
    return path


def _text(page: Path) -> str:
    return page.read_text("utf-8", "replace")


def autoscraper(case: Case, pages: Sequence[str]) -> tuple[Answers, float]:
    """Its answers from the same examples, and its CPU seconds a page."""
    from autoscraper import AutoScraper

    scraper = AutoScraper()
    for page in sorted(case.gold)[:EXAMPLES]:
        wanted = {attribute: values for attribute, values in case.gold[page].items() if values}
        scraper.build(html=_text(case.pages / page), wanted_dict=wanted, update=True)
    start = time.process_time()
    found = {
        page: scraper.get_result_exact(html=_text(case.pages / page), group_by_alias=True) for page in pages
    }
    spent = (time.process_time() - start) / len(pages)
    return {
        page: {a: list(map(answer, texts)) for a, texts in each.items()} for page, each in found.items()
    }, spent


def accuracy(
    cases: Sequence[Case], tracks: Sequence[str], results: Results, engine: Engine, scratch: Path
) -> None:
    for case in cases:
        attributes, rest = list(next(iter(case.gold.values()))), sorted(case.gold)[EXAMPLES:]
        for track, folder in case.gazetteers.items():
            listed = [path.stem for path in folder.iterdir()]
            for name, method in ((f"{track}, base method", "base"), (track, "full")):
                if (track if method == "full" else "base") in tracks:
                    answers = learn_and_read(case, engine, scratch, gazetteers=folder, method=method)
                    results.add(name, case, listed, answers, case.gold)
        if "examples" in tracks:
            answers = learn_and_read(case, engine, scratch, examples=write_examples(case, scratch))
            results.add("three examples", case, attributes, answers, rest)


def taken_out(case: Case, results: Results, engine: Engine, scratch: Path) -> None:
    """Each attribute in turn is removed from ten of the pages, which leaves its lookalikes."""
    names = sorted(case.gold)
    for attribute in sorted(case.gold[names[0]].keys() - {*NAMES, *case.absent}):
        without = lacking(case, attribute, names[:: len(names) // 10], scratch)
        answers = learn_and_read(without, engine, scratch, gazetteers=case.gazetteers["peer"])
        results.add("peer, one attribute taken out", without, [attribute], answers, without.gold)


def use_weights(folds: Path | None, case: Case) -> None:
    """Those that were fitted without the site's vertical."""
    if folds:
        path = folds / f"{case.vertical}.toml"
        held_out = parse_toml(path.read_text(), ranking.RankingWeights, path.name, FORMAT_VERSION)
        ranking.weights = lambda: held_out


def across_sites(cases: Sequence[Case], results: Results, engine: Engine, scratch: Path) -> None:
    """Examples for the first of a vertical's sites, scored on the others."""
    wrapper, output = scratch / "across.toml", scratch / "records.jsonl"
    first, *others = cases
    if others:
        pages = [case.pages for case in cases]
        learn_sites(pages, wrapper, engine, force=True, examples=write_examples(first, scratch))
    for case in others:
        extract_sites(case.pages, wrapper, output, engine)
        shown = [name for name in next(iter(case.gold.values())) if name not in first.absent]
        results.add("three examples of another site", case, shown, _answers(output), case.gold)


def beside_peer(cases: Sequence[Case], results: Results, engine: Engine, scratch: Path) -> None:
    """Both tools apply what they learned from the same examples, from reading a file to having its values."""
    rows = []
    for case in cases:
        attributes, rest = list(next(iter(case.gold.values()))), sorted(case.gold)[EXAMPLES:]
        answers, theirs = autoscraper(case, rest)
        results.add("three examples, autoscraper", case, attributes, answers, rest)
        learn_sites(
            case.pages, scratch / "speed.toml", engine, force=True, examples=write_examples(case, scratch)
        )
        start = time.process_time()
        extract_sites(
            [case.pages / page for page in rest], scratch / "speed.toml", scratch / "speed.jsonl", engine
        )
        rows.append((len(rest), (time.process_time() - start) / len(rest), theirs))
    pages = sum(count for count, _, _ in rows)
    ours, theirs = (1000 * sum(row[0] * row[column] for row in rows) / pages for column in (1, 2))
    header = ("pages", "factmill", "autoscraper", "ratio")
    harness.print_table("CPU per page applied, ms", header, [(pages, ours, theirs, ours / theirs)])


def large_sites(cases: Sequence[Case], bulk: Case | None, scratch: Path) -> None:
    """Whole commands, with their start-up."""
    rows = []
    for case in (case for case in cases if case.size == "large"):
        wrapper = scratch / f"{case.name}.toml"
        options = ("--gazetteers", case.gazetteers["peer"], "-o", wrapper, "--force", "--workers", 1)
        learned = harness.factmill("sites", "learn", case.pages, *options)
        rows.append((case.name, learned.cpu, round(learned.peak_mb)))
    harness.print_table("Learning a 200-page site", ("site", "CPU s", "peak MB"), rows)
    if bulk:
        wrapper, output = scratch / f"{bulk.name.removesuffix('-rest')}.toml", scratch / "bulk.jsonl"
        applied = harness.factmill(
            "sites", "extract", bulk.pages, "--wrapper", wrapper, "-o", output, "--workers", 1
        )
        results = Results(verbose=False)
        results.add("", bulk, next(iter(bulk.gold.values())), _answers(output), bulk.gold)
        row = (len(bulk.gold), fmean(results.f1[""]["all"]), 1000 * applied.cpu / len(bulk.gold))
        harness.print_table("Further pages of one site", ("pages", "page F1", "CPU ms a page"), [row])


def main() -> None:
    parser = harness.parser(__doc__)
    parts = ("base", "peer", "kb", "examples", "lookalikes", "across", "autoscraper", "large")
    parser.add_argument(
        "--only", nargs="+", choices=parts, help="by default peer and kb, and with --large all"
    )
    parser.add_argument("--sites", nargs="+", help="only these sites")
    parser.add_argument("--folds", type=Path, help="weights from sites_weights.py, for held-out figures")
    parser.add_argument("--verbose", action="store_true", help="name each pair that scores under 0.95")
    arguments = parser.parse_args()
    arguments.only = arguments.only or (parts if arguments.large or arguments.quick else ("peer", "kb"))
    results = Results(arguments.verbose)
    with tempfile.TemporaryDirectory() as folder, Engine(Options(workers=0)) as engine:
        scratch = Path(folder)
        everything = unpack(arguments.data, scratch, arguments.sites or (QUICK if arguments.quick else None))
        cases = [case for case in everything if case.size != "bulk"]
        for _, group in groupby(cases, key=lambda case: case.vertical):
            alike = list(group)
            use_weights(arguments.folds, alike[0])
            accuracy(alike, arguments.only, results, engine, scratch)
            for case in alike if "lookalikes" in arguments.only else ():
                taken_out(case, results, engine, scratch)
            if "across" in arguments.only:
                across_sites(alike, results, engine, scratch)
        if "autoscraper" in arguments.only:
            beside_peer(cases, results, engine, scratch)
        results.print()
        if "large" in arguments.only:
            large_sites(cases, next((case for case in everything if case.size == "bulk"), None), scratch)


if __name__ == "__main__":
    main()
