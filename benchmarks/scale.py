"""The main job, the demo and start-up; scaling with workers and with input; Spark beside local workers."""

import gzip
import json
import tempfile
from argparse import Namespace
from pathlib import Path

import harness
from harness import Measured, factmill, print_table

MAIN_JOB = Path(__file__).with_name("main-job.toml")
PARTS = ("start", "main", "workers", "growth", "spark")


def start_up(data: Path, work: Path, options: Namespace) -> None:
    fastest = min((factmill("--help") for _ in range(7)), key=lambda measured: measured.wall)
    rows = [("`factmill --help`", *fastest[:3]), ("`factmill demo`", *factmill("demo", work / "demo")[:3])]
    print_table("Start-up", ("command", "wall s", "CPU s", "peak MB"), rows)


def main_job(data: Path, work: Path, options: Namespace) -> None:
    rows, exports = [], set()
    for workers in (1, 2):
        folder = work / f"main{workers}"
        folder.mkdir()
        (folder / "factmill.toml").write_text(MAIN_JOB.read_text().replace("../../shared/data", str(data)))
        rows.append((workers, *factmill("run", folder, "--workers", workers)[:3]))
        exports.add(export_of(folder))
    print_table(
        f"The main job; same export: {len(exports) == 1}", ("workers", "wall s", "CPU s", "peak MB"), rows
    )


def export_of(project: Path) -> bytes:
    factmill("export", project / "out", "-o", project / "facts.nq")
    return (project / "facts.nq").read_bytes()


def repeated_pages(data: Path, target: Path, times: int, step: int = 1) -> Path:
    """Every `step`th of the Wikipedia pages again and again, each copy under its own address."""
    with gzip.open(data / "tables/pages.jsonl.gz") as source:
        pages = [json.loads(line) for line in source][::step]
    with target.open("w") as file:
        for copy in range(times):
            for page in pages:
                print(
                    json.dumps(page | {"id": f"{page['id']}-{copy}", "url": f"{page['url']}_{copy}"}),
                    file=file,
                )
    return target


def wiki_kb(data: Path, folder: Path) -> Path:
    wiki, kb = data / "linking/wiki", folder / "wiki.sqlite"
    if not kb.exists():
        counts = ("--anchors", wiki / "anchors.tsv.gz", "--link-counts", wiki / "linkprob.tsv.gz")
        factmill("kb", "build", wiki / "kb.nt.gz", *counts, "-o", kb)
    return kb


def extract(pages: Path, *options: object) -> Measured:
    return factmill("tables", "extract", pages, "-o", pages.with_name("tables.nt"), *options)


def link(pages: Path, kb: Path, *options: object) -> Measured:
    return factmill("link", pages, "--kb", kb, "-o", pages.with_name("links.jsonl"), *options)


def workers(data: Path, work: Path, options: Namespace) -> None:
    pages = repeated_pages(data, work / "pages.jsonl", 3 if options.large else 1, 4 if options.quick else 1)
    kb = wiki_kb(data, options.kbs or work)
    megabytes = pages.stat().st_size / 1e6
    rows = []
    for name, job in (
        ("tables extract", lambda n: extract(pages, "--workers", n)),
        ("link", lambda n: link(pages, kb, "--workers", n)),
    ):
        one, two = job(1), job(2)
        rows.append((name, one.wall, two.wall, one.wall / two.wall, megabytes / one.cpu))
    header = ("command", "1 worker s", "2 workers s", "speed-up", "MB of HTML a CPU s")
    print_table(f"Workers, on {megabytes:.0f} MB of pages", header, rows)


def growth(data: Path, work: Path, options: Namespace) -> None:
    times, step = 2 if options.quick else 10, 1 if options.large else 4
    small, large = (
        extract(repeated_pages(data, work / "pages.jsonl", n, step), "--workers", 2) for n in (1, times)
    )
    rows = [
        (name, small[i], large[i], large[i] / small[i])
        for i, name in enumerate(("wall s", "CPU s", "peak MB"))
    ]
    title = f"`tables extract` as the input grows to {(work / 'pages.jsonl').stat().st_size / 1e6:.0f} MB"
    print_table(title, ("", "once", f"{times} times", "ratio"), rows)


def spark(data: Path, work: Path, options: Namespace) -> None:
    pages = repeated_pages(data, work / "pages.jsonl", 1 if options.quick else 24)
    kb, outputs, rows = wiki_kb(data, options.kbs or work), set(), []
    for where in (("--workers", 2), ("--spark", "local-cluster[2,1,1024]")):
        rows.append((" ".join(map(str, where)), link(pages, kb, *where).wall))
        outputs.add(pages.with_name("links.jsonl").read_bytes())
    title = f"`link` on {pages.stat().st_size / 1e6:.0f} MB; same output: {len(outputs) == 1}"
    print_table(title, ("", "wall s", "ratio"), [(*row, row[1] / rows[0][1]) for row in rows])


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=PARTS, help="by default all, but spark only with --large"
    )
    arguments = parser.parse_args()
    chosen = arguments.only or (PARTS if arguments.large else PARTS[:-1])
    with tempfile.TemporaryDirectory() as work:
        for name, part in zip(PARTS, (start_up, main_job, workers, growth, spark), strict=True):
            if name in chosen:
                part(arguments.data, Path(work), arguments)


if __name__ == "__main__":
    main()
