"""`factmill fuse`: CPU time beside an earlier commit, and time, memory and files at ten times the size."""

import os
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from default_run import RELEASED, REPOSITORY, install
from harness import measure, parser, print_table

XSD = "http://www.w3.org/2001/XMLSchema#"
LDIF = "http://www4.wiwiss.fu-berlin.de/ldif/"
ENTITY = "<http://example.org/e"
BATCH_ENTITIES = 1000


def lines(*parts):
    """The bytes of a line for each entry of the arrays among the parts."""
    texts = [part if isinstance(part, str) else pa.array(part).cast(pa.string()) for part in parts]
    joined = pc.binary_join_element_wise(*texts, " .\n", "")
    return joined.buffers()[2][: pc.sum(pc.binary_length(joined)).as_py()]


def write_batch(file, first, chance):
    """Forty sources of accuracy 0.6 to 0.95 on ten properties, with one to five claims on each item.

    A source has a page for each entity. One page in ten is dated, and every other entity has a second IRI.
    """
    counts = chance.choice((1, 1, 2, 3, 5), BATCH_ENTITIES * 10)
    item = np.repeat(np.arange(len(counts)), counts)
    entity, source = first + item // 10, chance.integers(40, size=len(item))
    slips = chance.random(len(item)) > 0.6 + source * 0.009
    value = chance.integers(1000, 100_000, len(counts))[item] + slips * chance.integers(-50, 51, len(item))
    alias = np.where((entity % 2 == 0) & (source < 10), "-alias", "")
    graph = ("<http://s", source, ".example/", entity, ">")
    said = ("> <http://example.org/p", item % 10, '> "', value, f'"^^<{XSD}integer> ')
    file.write(lines(ENTITY, entity, alias, *said, *graph))
    dated = chance.random(len(item)) < 0.1
    date = (f' <{LDIF}lastUpdate> "', 2000 + source[dated] % 20, f'-01-01"^^<{XSD}date> <{LDIF}provenance>')
    file.write(lines("<http://s", source[dated], ".example/", entity[dated], ">", *date))
    linked = np.arange(first, first + BATCH_ENTITIES, 2)
    file.write(lines(ENTITY, linked, f"-alias> <http://www.w3.org/2002/07/owl#sameAs> {ENTITY}", linked, ">"))
    return len(item) + dated.sum() + len(linked)


def write_synthetic(path, claims):
    chance, written, entities = np.random.default_rng(1), 0, 0
    with path.open("wb") as file:
        while written < claims:
            written += write_batch(file, entities, chance)
            entities += BATCH_ENTITIES
    return path


def report_speed(data, work, commands, repeats):
    jobs = {
        name: data / "fusion" / name / "data.nq.gz" for name in ("flight-2011-12-08", "book", "population")
    }
    rows = []
    for name, claims in jobs.items():
        arguments = ("fuse", claims, "-o", work / "facts.nt", "--workers", 1)
        rounds = [[measure(*command, *arguments).cpu for command in commands] for _ in range(repeats)]
        before, now = map(min, zip(*rounds, strict=True))
        rows.append([name, f"{before:.1f}", f"{now:.1f}", f"{before / now:.2f}"])
    print_table("`fuse`, whole process", ["data", "CPU s before", "CPU s now", "times faster"], rows)


@contextmanager
def counting_files(folder):
    """Gives a set that ends up with the name of every scratch file of fusion that was seen in the folder."""
    seen, done = set(), threading.Event()

    def watch():
        while not done.wait(0.2):
            seen.update(n for path, _, names in os.walk(folder) if path.endswith("fusion") for n in names)

    with mock.patch.dict(os.environ, TMPDIR=str(folder)), ThreadPoolExecutor(1) as threads:
        threads.submit(watch)
        try:
            yield seen
        finally:
            done.set()


def scale_row(work, command, size):
    claims = write_synthetic(work / "many.nq", size)
    with counting_files(work) as seen:
        measured = measure(*command, "fuse", claims, "-o", work / "many.nt", "--workers", 1)
    files = sum(not name.startswith(".") for name in seen)
    return [
        f"{size:,}",
        round(measured.cpu),
        round(measured.cpu / size * 1e6),
        round(measured.peak_mb),
        files,
    ]


def report_scale(work, command, sizes):
    header = ["statements", "CPU s", "CPU s per million", "largest process, MB", "scratch files"]
    print_table("Scale", header, (scale_row(work, command, size) for size in sizes))


def main():
    options = parser(__doc__)
    options.add_argument("--against", default=RELEASED, help="a commit, or the path of its factmill command")
    options.add_argument("--only", choices=["speed", "scale"])
    options.add_argument("--sizes", type=int, nargs="+", help="in place of the usual numbers of statements")
    arguments = options.parse_args()
    largest = 30_000_000 if arguments.large else 200_000 if arguments.quick else 3_000_000
    with tempfile.TemporaryDirectory() as folder:
        work, given = Path(folder), Path(arguments.against)
        current = install(REPOSITORY, work / "venv-now")
        if arguments.only != "scale":
            commit = f"git+{REPOSITORY.as_uri()}@{arguments.against}"
            earlier = [given.resolve()] if given.is_file() else install(commit, work / "venv-before")
            report_speed(arguments.data, work, [earlier, current], 1 if arguments.quick else 2)
        if arguments.only != "speed":
            report_scale(work, current, arguments.sizes or [largest // 10, largest])


if __name__ == "__main__":
    main()
