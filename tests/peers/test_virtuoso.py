"""Against Debian's Virtuoso, set up with DBpedia's limits."""

import subprocess

import pytest
from peer_servers import free_port, running

from factmill.kb.open import open_kb
from factmill.model.vocab import RDF_TYPE, RDFS_LABEL, XSD
from factmill.sources.http import PoliteClient
from factmill.sources.sparql import Incomplete, SparqlClient

pytestmark = pytest.mark.peers

EX = "http://ex.example/"
TITLES = [f"{EX}{start}{n}" for start in ("A", "Café_", "Z", "É", "Ōs", "東") for n in range(8700)]
VALUES = {
    "area": ["123456791.25^double"],
    "lat": ["45.123455^float", "45.12346^float"],
    "long": ["9.12345671^double", "9.12345679^double"],
    "tiny": ["1.2345678e-12^double"],
    "price": ["1234567.891^decimal"],
    "people": ["12345678901^integer"],
    "open": ["true^boolean"],
    "founded": ["1931^gYear"],
    "seen": ["1931-04-05^date", "-0044-03-15^date"],
    "name": ['Orvin \\"the deep\\" é東^string'],
}
SETTINGS = """
[Database]
DatabaseFile = v.db
TransactionFile = v.trx
ErrorLogFile = v.log
xa_persistent_file = v.pxa
[TempDatabase]
DatabaseFile = t.db
TransactionFile = t.trx
[Parameters]
ServerPort = 127.0.0.1:{sql}
DisableUnixSocket = 1
DirsAllowed = .
NumberOfBuffers = 20000
MaxSortedTopRows = 40000
[HTTPServer]
ServerPort = 127.0.0.1:{http}
ServerThreads = 4
[SPARQL]
ResultSetMaxRows = 10000
MaxQueryExecutionTime = 120
"""


def triples():
    yield from (f"<{title}> <{RDF_TYPE}> <{EX}Page> .\n" for title in TITLES)
    yield f'<{EX}Ørvin> <{RDF_TYPE}> <{EX}Lake> .\n<{EX}Ørvin> <{RDFS_LABEL}> "Ørvin"@en .\n'
    for name, values in VALUES.items():
        for text, _, kind in (value.rpartition("^") for value in values):
            yield f'<{EX}Ørvin> <{EX}{name}> "{text}"^^<{XSD}{kind}> .\n'


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("virtuoso")
    sql, http = free_port(), free_port()
    (folder / "v.ini").write_text(SETTINGS.format(sql=sql, http=http))
    (folder / "data.nt").write_text("".join(triples()))
    url = f"http://127.0.0.1:{http}/sparql"
    with running(["virtuoso-t", "+foreground", "+configfile", "v.ini"], folder, url):
        load = f"exec=DB.DBA.TTLP_MT(file_to_string_output('data.nt'), '', '{EX}g');"
        subprocess.run(["isql-vt", f"127.0.0.1:{sql}", "dba", "dba", load], check=True, capture_output=True)
        yield url


class WithoutCountOrOffset(SparqlClient):
    """As when those two run out of time, which a graph of this size never makes them do."""

    def _ask(self, query, variables):
        if "COUNT" in query or "OFFSET" in query:
            raise Incomplete("ran out of time")
        return super()._ask(query, variables)


@pytest.mark.parametrize("client", [SparqlClient, WithoutCountOrOffset])
def test_a_list_far_past_the_caps_comes_whole(endpoint, client):
    with PoliteClient() as http:
        rows = client(endpoint, http).select(["s"], f"?s a <{EX}Page>")
    assert sorted(term.value for (term,) in rows) == sorted(TITLES)


def test_values_enter_the_kb_as_they_were_loaded(endpoint, cli, tmp_path):
    done = cli("kb", "build", "--endpoint", endpoint, "--class", EX + "Lake", "-o", tmp_path / "kb")
    assert done.code == 0, done.err
    found = {}
    for fact in open_kb(tmp_path / "kb").facts([EX + "Ørvin"])[EX + "Ørvin"]:
        found.setdefault(fact.predicate.removeprefix(EX), set()).add(fact.object)
    expected = {
        name: {v.rpartition("^")[0].replace("\\", "") for v in values} for name, values in VALUES.items()
    }
    assert {name: found[name] for name in VALUES} == expected
