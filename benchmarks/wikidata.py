"""`factmill wikidata`: agreement with Wikidata's own RDF, and speed beside an orjson loop and qwikidata."""

import bz2
import gzip
import sys
import tempfile
from pathlib import Path

import pyoxigraph
from harness import Measured, factmill, measure, parser, print_table

ORJSON = """
import sys, orjson
for line in open(sys.argv[1], "rb"):
    if len(line) > 2:
        orjson.loads(line.rstrip(b",\\n"))
"""
QWIKIDATA = """
import sys
from qwikidata.entity import WikidataItem, WikidataLexeme, WikidataProperty
from qwikidata.json_dump import WikidataJsonDump
kinds = {"item": WikidataItem, "property": WikidataProperty, "lexeme": WikidataLexeme}
for entity in WikidataJsonDump(sys.argv[1]):
    try:
        kinds[entity["type"]](entity).get_truthy_claim_groups()
    except Exception:
        pass
"""
ONLY_IN_SINGLE_EXPORTS = ("http://creativecommons.org/ns#license", "http://schema.org/softwareVersion")
ENTITY = "<http://www.wikidata.org/entity/"


def triples(data):
    parsed = pyoxigraph.parse(data, pyoxigraph.RdfFormat.N_TRIPLES)
    kept = (quad for quad in parsed if quad.predicate.value not in ONLY_IN_SINGLE_EXPORTS)
    return {(str(quad.subject), quad.predicate.value, str(quad.object)) for quad in kept}


def is_truthy(subject, predicate):
    about_entity = subject.startswith(ENTITY) and not subject.startswith(ENTITY + "statement/")
    return about_entity and not predicate.startswith("http://www.wikidata.org/prop/P")


def accuracy(data, work):
    oracle = data / "oracle"
    full = set().union(*(triples(gzip.decompress(path.read_bytes())) for path in oracle.glob("*.nt.gz")))
    for profile, expected in (("truthy", {t for t in full if is_truthy(*t[:2])}), ("full", full)):
        factmill("wikidata", oracle / "*.json.gz", "--profile", profile, "-o", work / "oracle.nt")
        found = triples((work / "oracle.nt").read_bytes())
        right = len(found & expected)
        yield profile, len(expected), right / len(found), right / len(expected)


def write_dump(data, path, times):
    """The sample entities, repeated, as one dump."""
    files = sorted((data / "json").iterdir())
    lines = (line.rstrip(b", \r") for f in files for line in gzip.decompress(f.read_bytes()).split(b"\n"))
    body = b",\n".join(line for line in lines if line.startswith(b"{"))
    with (bz2.open if path.suffix == ".bz2" else open)(path, "wb") as stream:
        for turn in range(times):
            stream.write((b",\n" if turn else b"[\n") + body)
        stream.write(b"\n]\n")
    return path


def convert(dump, profile="truthy", workers=1) -> Measured:
    output = dump.with_name("out.nt")
    measured = factmill("wikidata", dump, "--profile", profile, "--workers", workers, "-o", output)
    output.unlink()
    return measured


def speed(dump):
    # The two short runs are the noisiest, so each is the best of three, taken in turns.
    turns = [(measure(sys.executable, "-c", ORJSON, dump), convert(dump)) for _ in range(3)]
    loop, truthy = (min(side, key=lambda run: run.cpu) for side in zip(*turns, strict=True))
    runs = {
        "orjson loop": loop,
        "qwikidata, no output": measure(sys.executable, "-c", QWIKIDATA, dump),
        "truthy": truthy,
        "full": convert(dump, "full"),
    }
    bare = runs["orjson loop"]
    for name, run in runs.items():
        yield name, run.cpu, bare.cpu / run.cpu, run.wall, bare.wall / run.wall, round(run.peak_mb)


def scaling(dumps):
    for name, dump in dumps.items():
        one, two = convert(dump), convert(dump, workers=2)
        yield name, one.wall, two.wall, one.wall / two.wall, round(max(one.peak_mb, two.peak_mb))


def main():
    arguments = parser(__doc__).parse_args()
    data, times = arguments.data / "wikidata", 1 if arguments.quick else 10
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        print_table("Against the oracle", ("profile", "triples", "precision", "recall"), accuracy(data, work))
        large = write_dump(data, work / "large.json", times)
        header = ("", "CPU s", "speed by CPU", "wall s", "speed by wall", "peak MB")
        print_table(f"One worker, {large.stat().st_size // 10**6} MB", header, speed(large))
        if arguments.large:
            dumps = {
                "plain, samples once": write_dump(data, work / "small.json", 1),
                "plain, ten times": large,
                "bzip2, three times": write_dump(data, work / "packed.json.bz2", 3),
            }
            header = ("truthy", "1 worker, s", "2 workers, s", "speed-up", "peak MB")
            print_table("Workers and memory", header, scaling(dumps))


if __name__ == "__main__":
    main()
