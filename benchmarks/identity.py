"""`factmill match` against gold links and against Splink, and the cost of identity in a large run."""

import gzip
import importlib.util
import json
import logging
import string
import sys
import tempfile
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path

from harness import factmill, measure, parser, print_table

from factmill.model import values
from factmill.model.iri import local_name
from factmill.model.vocab import LDIF, OWL_SAME_AS, RDF_TYPE, RDFS_LABEL, XSD_STRING
from factmill.sources.rdf import read_rdf
from factmill.store.rdf_out import Quad, nquads

TUNED_ON = ("City", "Country", "Hospital", "Lake", "Mountain", "Museum", "Plant", "University", "VideoGame")
RUN_DEFAULTS = ("--threshold", "0.9", "--corroborate")
STAGE = """
import resource, sys
from pathlib import Path
from factmill.engine.core import Engine
from factmill.engine.options import Options
from factmill.identity.resolve import resolve
from factmill.identity.settings import IdentitySettings
from factmill.store.claims import ClaimStore
claims = ClaimStore(list(map(Path, sys.argv[1:])))
with Engine(Options(workers=2)) as engine, resolve(claims, IdentitySettings(), engine=engine) as resolution:
    merged = sum(resolution.report()["merged"].values())
own = resource.getrusage(resource.RUSAGE_SELF)
print(merged, own.ru_utime + own.ru_stime, file=sys.stderr)
"""
# A copy is about other things: its texts and names have every letter and digit replaced.
COPY = f"""
SELECT * REPLACE (
    renamed(subject) AS subject,
    CASE WHEN datatype = '' AND predicate <> '{RDF_TYPE}' THEN renamed(object)
         WHEN lower(datatype) LIKE '%string' THEN coded(object) ELSE object END AS object,
    if(source = 'dbpedia.org', source, source || getvariable('copy')) AS source
) FROM original
"""


def read_pairs(path):
    claims = read_rdf([str(path)]) if path.stat().st_size else ()
    return {frozenset((c.subject, c.object)) for c in claims if c.predicate == OWL_SAME_AS}


def scores(found, gold):
    """Precision, recall and F1, counting only the pairs of sources that the gold covers."""

    def sources(pair):
        return frozenset(subject.rpartition("_")[0] for subject in pair)

    covered = set(map(sources, gold))
    found = {pair for pair in found if sources(pair) in covered}
    right = len(found & gold)
    return right / max(len(found), 1), right / len(gold), 2 * right / (len(found) + len(gold))


def splink_links(data, output):
    """Splink with a recipe that, like `match`, knows no property: all compared, the best pairs kept."""
    import pyarrow as pa
    import splink
    import splink.comparison_library as compare

    logging.disable(logging.WARNING)
    records = defaultdict(lambda: defaultdict(list))
    for claim in read_rdf([data]):
        if claim.datatype and claim.graph != LDIF + "provenance":
            records[claim.graph, claim.subject][local_name(claim.predicate)].append(
                values.normalise(claim.object)
            )
    fields = sorted({field for record in records.values() for field in record})
    several = {field for record in records.values() for field in record if len(record[field]) > 1}
    sources = defaultdict(list)
    for (graph, subject), record in records.items():
        row = {f: (record[f] if f in several else record[f][0]) if f in record else None for f in fields}
        sources[graph].append({"unique_id": subject, **row})
    text = pa.string()
    schema = pa.schema(
        [("unique_id", text), *((f, pa.list_(text) if f in several else text) for f in fields)]
    )
    single = [field for field in fields if field not in several]
    comparisons = [compare.ArrayIntersectAtSizes(field, [1]) for field in sorted(several)] + [
        compare.JaroWinklerAtThresholds(f, [0.95, 0.88, 0.7]).configure(term_frequency_adjustments=True)
        for f in single
    ]
    blocks = [splink.block_on(f"substr({field}, 1, 4)") for field in single]
    settings = splink.SettingsCreator("link_only", comparisons, blocks)
    engine = splink.DuckDBAPI()
    linker = splink.Linker(
        [engine.register(pa.Table.from_pylist(rows, schema)) for rows in sources.values()], settings
    )
    distinct = sorted(single, key=lambda f: -len({tuple(r[f]) for r in records.values() if f in r}))
    linker.training.estimate_probability_two_random_records_match([splink.block_on(distinct[0])], recall=0.8)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=1)
    for field in distinct[:2]:
        linker.training.estimate_parameters_using_expectation_maximisation(splink.block_on(field))
    taken, lines = set(), []
    likely = linker.inference.predict(threshold_match_probability=0.5).as_record_list()
    for pair in sorted(likely, key=lambda pair: -pair["match_weight"]):
        ends = {
            (pair["unique_id_l"], pair["source_dataset_r"]),
            (pair["unique_id_r"], pair["source_dataset_l"]),
        }
        if taken.isdisjoint(ends):
            taken |= ends
            lines.append(f"<{pair['unique_id_l']}> <{OWL_SAME_AS}> <{pair['unique_id_r']}> .\n")
    Path(output).write_text("".join(lines))


def matched(data, work, *options):
    cost = factmill("match", data, "-o", work / "links.nt", "--workers", 0, *options)
    return read_pairs(work / "links.nt"), cost


def benchmark_sets(data, work):
    rows = []
    for name in ("restaurants", "movies"):
        quads, gold = (
            data / "fusion" / name / "data.nq.gz",
            read_pairs(data / "fusion" / name / "gold-links.nt.gz"),
        )
        for label, options in (("match", ()), ("as in a run", RUN_DEFAULTS)):
            found, cost = matched(quads, work, *options)
            rows.append((name, label, *scores(found, gold), f"{cost.cpu:.1f}"))
        if importlib.util.find_spec("splink"):
            cost = measure(sys.executable, __file__, "--splink", quads, work / "links.nt")
            rows.append((name, "Splink", *scores(read_pairs(work / "links.nt"), gold), f"{cost.cpu:.1f}"))
    print_table("Gold links", ("data", "matcher", "precision", "recall", "F1", "CPU s"), rows)


def table_quads(table, datatypes):
    """A web table's annotated rows as a source of their own, and each row's gold entity."""
    graph, quads, gold = f"http://{table['id'].replace('_', '-')}.example/", [], {}
    for entity, row in {
        entity: row for row, entity, _ in table["entities"] if row < len(table["rows"])
    }.items():
        gold[subject := f"{graph}row_{row}"] = entity
        for column, predicate in table["properties"]:
            text, kind = table["rows"][row][column].strip(), values.kind_of(datatypes.get(predicate, ""))
            value = values.parse(text, "en", kind) if kind else None
            term = (value and values.write(value)) or values.Term(text, XSD_STRING)
            quads += [Quad(subject, predicate, term.object, term.datatype, graph=graph)] if text else []
    return quads, gold


def web_tables(tables, facts, work):
    """For each class that took no part in tuning, its richest table against the class's DBpedia entities."""
    datatypes = {fact.predicate: fact.datatype for fact in facts}
    labels = {fact.subject: fact.object for fact in facts if fact.predicate == RDFS_LABEL}
    sizes = Counter(fact.object for fact in facts if fact.predicate == RDF_TYPE)
    usable = [
        t
        for t in tables
        if t["status"] == "matchable" and len(t["entities"]) >= 60 and len(t["properties"]) > 1
    ]
    richest = {table["class"]: table for table in sorted(usable, key=lambda table: len(table["properties"]))}
    rows = []
    for name, table in sorted(richest.items()):
        if local_name(name) in TUNED_ON or sizes[name] <= 200:
            continue
        members = {f.subject for f in facts if f.predicate == RDF_TYPE and f.object == name}
        quads, entities = table_quads(table, datatypes)
        for f in (fact for fact in facts if fact.subject in members and fact.predicate != RDF_TYPE):
            text = (
                (f.object, f.datatype, f.language)
                if f.datatype
                else (labels.get(f.object, ""), XSD_STRING, "")
            )
            quads.append(Quad(f.subject, f.predicate, *text, "http://dbpedia.org/"))
        (work / "table.nq").write_bytes(nquads(quads))
        gold = {frozenset(pair) for pair in entities.items() if pair[1] in members}
        row = [local_name(name), len(gold)]
        for options in ((), RUN_DEFAULTS):
            found = {
                p
                for p in matched(work / "table.nq", work, *options)[0]
                if any(entities.get(s) in members for s in p)
            }
            row += [len(found & gold) / len(found) if found else "-", len(found & gold) / len(gold)]
        rows.append(row)
    header = ("class", "gold links", "match: precision", "recall", "as in a run: precision", "recall")
    print_table("Web tables against DBpedia", header, rows)


def other_copy(original, number):
    import duckdb

    alphabets = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
    plain, shifted = "".join(alphabets), "".join(signs[number:] + signs[:number] for signs in alphabets)
    with duckdb.connect() as db:
        db.execute(f"SET enable_progress_bar = false; SET VARIABLE copy = '{number}'")
        db.execute(f"CREATE MACRO coded(text) AS translate(text, '{plain}', '{shifted}')")
        db.execute("CREATE MACRO renamed(iri) AS 'http://' || getvariable('copy') || coded(iri[8:])")
        db.read_parquet(str(original)).create_view("original")
        db.sql(COPY).write_parquet(str(copy := original.with_name(f"copy{number}.parquet")))
    return copy


def large_run(tables, facts, work, sizes):
    from factmill.model.claim import Claim
    from factmill.store.claims import CLAIM_SCHEMA
    from factmill.store.parquet import row_writer

    datatypes = {fact.predicate: fact.datatype for fact in facts}
    rows = [quad for table in tables if table["entities"] for quad in table_quads(table, datatypes)[0]]
    with row_writer(work / "claims.parquet", CLAIM_SCHEMA) as writer:
        for fact in facts:
            fact.source = "dbpedia.org"
            writer.add([fact])
        writer.add([Claim(*quad[:5], source=quad.graph) for quad in rows])
    files = [work / "claims.parquet", *(other_copy(work / "claims.parquet", n) for n in range(1, max(sizes)))]
    table = []
    for size in sizes:
        cost = measure(sys.executable, "-c", STAGE, *files[:size])
        merged, driver = cost.err.split()[-2:]
        figures = (size * (len(facts) + len(rows)), merged, cost.cpu, driver, cost.peak_mb)
        table.append([f"{float(figure):,.0f}" for figure in figures])
    header = ("claims", "merges", "CPU s", "of them in the main process", "peak MB")
    print_table("The stage on DBpedia and all web tables, with two workers", header, table)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--splink", nargs=2, metavar=("DATA", "OUTPUT"), help="only run the peer")
    options = arguments.parse_args()
    if options.splink:
        return splink_links(*options.splink)
    with tempfile.TemporaryDirectory() as folder, gzip.open(options.data / "tables/t2d.jsonl.gz") as lines:
        benchmark_sets(options.data, Path(folder))
        tables = [json.loads(line) for line in lines]
        facts = list(
            islice(read_rdf([str(options.data / "tables/kb.nt.gz")]), 50_000 if options.quick else None)
        )
        if not options.quick:
            web_tables(tables, facts, Path(folder))
        return large_run(tables, facts, Path(folder), (1, 10) if options.large else (1,))


if __name__ == "__main__":
    main()
