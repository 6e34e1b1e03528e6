"""How fast `factmill serve` answers on a run of a million facts, with eight clients at once."""

import http.client
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

from harness import FACTMILL, factmill, parser, print_table

from factmill.model.vocab import RDF_TYPE, RDFS_LABEL, XSD_DECIMAL, XSD_INTEGER
from factmill.store.files import remove_tree
from factmill.store.run import RunFolder, is_run
from factmill.store.run_layout import WORK

CLIENTS = 8
E = "http://places.example/"
RUNAWAY = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }"


def place_lines(number: int, places: int, dice: random.Random) -> Iterator[str]:
    """Ten facts. Three sources give the population, and a few places are pointed to by thousands."""
    values = {
        RDFS_LABEL: f'"{name(number)}"@en',
        RDF_TYPE: f"<{E}Class{number % 20}>",
        E + "region": f"<{E}{int(places * dice.random() ** 6)}>",
        E + "twin": f"<{E}{dice.randrange(places)}>",
        E + "neighbour": f"<{E}{(number + 1) % places}>",
        E + "area": f'"{dice.uniform(1, 900):.2f}"^^<{XSD_DECIMAL}>',
        E + "elevation": f'"{dice.randrange(3000)}"^^<{XSD_INTEGER}>',
        E + "code": f'"P-{number:06}"',
        E + "motto": f'"From {name(dice.randrange(places))} to {name(dice.randrange(places))}"@en',
    }
    for predicate, value in values.items():
        yield f"<{E}{number}> <{predicate}> {value} <http://atlas.example/> .\n"
    people = dice.randrange(100, 10**6)
    for source in ("atlas", "census", "guide"):
        stated = f'"{people if dice.random() < 0.85 else dice.randrange(100, 10**6)}"^^<{XSD_INTEGER}>'
        yield f"<{E}{number}> <{E}population> {stated} <http://{source}.example/> .\n"


def name(number: int) -> str:
    syllables = ("ka", "lor", "min", "dar", "ves", "tu", "ron", "bel", "sha", "wick")
    return "".join(syllables[int(digit)] for digit in f"{number:03}").capitalize()


def make_run(folder: Path, places: int) -> Path:
    if not is_run(folder / "out"):
        folder.mkdir(parents=True, exist_ok=True)
        dice = random.Random(1)
        with (folder / "places.nq").open("w") as file:
            for number in range(places):
                file.writelines(place_lines(number, places, dice))
        (folder / "factmill.toml").write_text('inputs = ["places.nq"]\n[identity]\nmatch = false\n')
        factmill("run", cwd=folder)
    return folder / "out"


@contextmanager
def serving(run: Path) -> Iterator[int]:
    command = [*FACTMILL, "serve", str(run), "--port", "0", "--query-timeout", "600"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield int(re.findall(r":(\d+)/", server.stderr.readline())[0])
        finally:
            server.terminate()


def timings(port: int, paths: Sequence[str]) -> list[float]:
    """Of one client that asks for each as soon as it has the last."""
    seconds = []
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        for path in paths:
            start = time.perf_counter()
            connection.request("GET", path)
            reply = connection.getresponse()
            body = reply.read()
            seconds.append(time.perf_counter() - start)
            if reply.status != 200:
                raise OSError(f"{path}: {reply.status} {body[:200]!r}")
    return seconds


def load(title: str, port: int, paths: Sequence[str]) -> list[object]:
    with ThreadPoolExecutor(CLIENTS) as clients:
        parts = clients.map(lambda n: timings(port, paths[n::CLIENTS]), range(CLIENTS))
        cuts = statistics.quantiles([seconds for part in parts for seconds in part], n=100)
    return [title, len(paths), *(round(1000 * cuts[percent - 1]) for percent in (50, 95, 99))]


def run_away(port: int) -> None:
    """It ends when the server does."""
    with suppress(OSError):
        timings(port, ["/sparql?" + urlencode({"query": RUNAWAY})])


def measure_loads(
    port: int, places: int, requests: int, background: ThreadPoolExecutor
) -> list[list[object]]:
    dice = random.Random(2)

    def some(path: str, **fields: str) -> list[str]:
        numbers = (dice.randrange(places) for _ in range(requests))
        filled = ({key: text.format(n=n, name=name(n)) for key, text in fields.items()} for n in numbers)
        return [f"{path}?{urlencode(one)}" for one in filled]

    rows = [
        load("new facts, with their evidence", port, [f"/?page={n % 40 + 1}" for n in range(requests // 10)]),
        load("entity pages", port, some("/entity", iri=E + "{n}")),
        load(
            "entity pages of the 50 most linked", port, [f"/entity?iri={E}{n % 50}" for n in range(requests)]
        ),
        load("evidence", port, some("/fact", iri=E + "{n}", property=E + "population")),
        load("search", port, some("/search", q="{name}")),
        load("SPARQL for one entity", port, some("/sparql", query=f"SELECT * {{{{ <{E}{{n}}> ?p ?o }}}}")),
    ]
    background.submit(run_away, port)
    return [*rows, load("entity pages beside a runaway query", port, some("/entity", iri=E + "{n}"))]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--keep", type=Path, help="a folder to keep the run in, and to reuse it from")
    options = arguments.parse_args()
    places, requests = (2_000, 200) if options.quick else (100_000, 2_000)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(1) as background:
        run = make_run(options.keep or Path(scratch), places)
        remove_tree(cache := run / WORK / "workbench")
        start = time.perf_counter()
        with serving(run) as port:
            waits = [["listening", time.perf_counter() - start]]
            waits.append(["first page, with the index to build", *timings(port, ["/"])])
            index_mb = sum(file.stat().st_size for file in cache.rglob("*.sqlite")) / 1e6
            waits.append(
                ["first query, with its store to build", *timings(port, ["/sparql?query=ASK%7B%7D"])]
            )
            rows = measure_loads(port, places, requests, background)
        start = time.perf_counter()
        with serving(run) as port:
            timings(port, ["/"])
            waits.append(["from a second start to the first page", time.perf_counter() - start])
        title = f"{RunFolder(run).facts.count():,} facts, {CLIENTS} clients"
    print_table(title, ["request", "count", "median ms", "95th percentile", "99th"], rows)
    print_table(f"Starting (the index takes {index_mb:.0f} MB)", ["step", "seconds"], waits)


if __name__ == "__main__":
    main()
