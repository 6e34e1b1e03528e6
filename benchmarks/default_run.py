"""The CPU time of the runs that users make, with one worker, beside an earlier commit in the same run."""

import gzip
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness import measure, parser, print_table
from kb import generated, vocabulary

from factmill import read_documents

REPOSITORY = Path(__file__).resolve().parents[1]
RELEASED = "1e587c8"
JOBS = ("crawl", "articles", "web", "link", "add")
CRAWLS = ("heritrix-2008", "clueweb09-sample", "commoncrawl-head", "course-head", "wget-0", "wget-1")
WEB = (*(f"linking/warc/{name}.warc.gz" for name in CRAWLS), "pages/listings/pages.jsonl.gz")


def install(package: object, folder: Path) -> Sequence[object]:
    """Each side gets a bare environment, since PyArrow loads pandas wherever that is installed."""
    subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, folder], check=True)
    subprocess.run(
        ["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", folder, str(package)],
        check=True,
    )
    return [folder / "bin" / "factmill"]


def megabytes(path: Path) -> float:
    with gzip.open(path) as stream:
        return sum(map(len, stream)) / 1e6


def html_megabytes(paths: Sequence[Path]) -> float:
    """A crawl of the web also holds images and scripts, which cost next to nothing."""
    return sum(len(page.tree.html) for page in read_documents(paths) if page.kind == "html") / 1e6


def timed(
    command: Sequence[object], data: Path, folder: Path, jobs: Sequence[str], wiki_kb: Path
) -> Iterator[tuple[str, float, float | None]]:
    """Each job's name, its CPU seconds and the megabytes that it read."""

    def cpu(*arguments: object) -> float:
        return measure(*command, *arguments, "--workers", 1, cwd=folder).cpu

    def run(name: str, kb: Path, *pages: Path) -> float:
        inputs = json.dumps(pages, default=str)
        (folder / f"{name}.toml").write_text(f'kb = "{kb}"\ninputs = {inputs}\noutput = "{name}"\n')
        return cpu("run", f"{name}.toml")

    folder.mkdir()
    crawl, articles = data / "linking/warc/wikipedia-pages.warc.gz", data / "pages/articles"
    if "crawl" in jobs:
        yield "Default run on a crawl of Wikipedia", run("crawl", wiki_kb, crawl), megabytes(crawl)
    pages, kb = articles / "pages.jsonl.gz", folder / "articles.sqlite"
    if "articles" in jobs or "web" in jobs:
        yield "`kb build` of the articles' graph", cpu("kb", "build", articles / "kb.nt.gz", "-o", kb), None
    if "articles" in jobs:
        yield "Default run on the articles", run("articles", kb, pages), megabytes(pages)
        yield "The same again, with nothing changed", run("articles", kb, pages), None
    if "web" in jobs:
        web = [data / name for name in WEB]
        yield (
            "Default run on pages of other sites, with that graph",
            run("web", kb, *web),
            html_megabytes(web),
        )
    if "link" in jobs:
        yield (
            "`link` on the crawl",
            cpu("link", crawl, "--kb", wiki_kb, "-o", "links.jsonl"),
            megabytes(crawl),
        )
    if "add" in jobs:
        with (folder / "more.nt").open("w") as stream:
            stream.writelines(generated(1000, vocabulary(data / "linking/wiki/kb.nt.gz")))
        yield "`kb add` of 1,000 entities", cpu("kb", "add", shutil.copy(wiki_kb, folder), "more.nt"), None


def main() -> None:
    made = parser(__doc__)
    made.add_argument("--against", default=RELEASED, help="a commit, or the path of its factmill command")
    made.add_argument("--only", nargs="+", choices=JOBS, default=JOBS)
    arguments = made.parse_args()
    jobs = ["articles"] if arguments.quick else arguments.only
    with tempfile.TemporaryDirectory(prefix="factmill-") as temporary:
        folder, wiki = Path(temporary), arguments.data / "linking/wiki"
        given, commit = Path(arguments.against), f"git+{REPOSITORY.as_uri()}@{arguments.against}"
        earlier = [given.resolve()] if given.is_file() else install(commit, folder / "venv-before")
        current = install(REPOSITORY, folder / "venv-now")
        kb = (arguments.kbs or folder) / "wiki-as-released.sqlite"
        if not kb.exists() and set(jobs) - {"articles", "web"}:
            counts = "--anchors", wiki / "anchors.tsv.gz", "--link-counts", wiki / "linkprob.tsv.gz"
            measure(*earlier, "kb", "build", wiki / "kb.nt.gz", *counts, "-o", kb)
        both = (
            timed(command, arguments.data, folder / name, jobs, kb)
            for name, command in (("before", earlier), ("now", current))
        )
        rows = [
            (job, f"{before:.1f}", f"{now:.1f}", f"{before / now:.2f}", f"{size / now:.2f}" if size else "")
            for (job, before, size), (_, now, _) in zip(*both, strict=True)
        ]
    print_table("Default runs", ("job", "CPU s before", "CPU s now", "times faster", "MB a CPU s"), rows)


if __name__ == "__main__":
    main()
