import json

import pytest

from factmill.engine.core import Engine
from factmill.engine.options import Options
from factmill.extractors.rdf import RdfExtractor
from factmill.model.errors import FactmillError
from factmill.pipeline.streaming import write_claims
from factmill.sources.rdf import read_rdf

YEAR = "http://www.w3.org/2001/XMLSchema#gYear"
SAME = {
    "a.nt": f'\ufeff<http://e.example/s> <http://e.example/p> "-0044"^^<{YEAR}> .\r\n\r\n# note\r\n',
    "a.ttl": f'\ufeff@prefix e: <http://e.example/> .\r\ne:s e:p "-0044"^^<{YEAR}> .',
    "turtle.nt": f'@prefix e: <http://e.example/> .\ne:s e:p "-0044"^^<{YEAR}> .',
    "a.trig": f'PREFIX e: <http://e.example/>\n{{ e:s e:p "-0044"^^<{YEAR}> }}',
    "a.rdf": '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://e.example/">'
    f'<rdf:Description rdf:about="http://e.example/s"><e:p rdf:datatype="{YEAR}">-0044</e:p>'
    "</rdf:Description></rdf:RDF>",
    "a.jsonld": json.dumps(
        {"@id": "http://e.example/s", "http://e.example/p": {"@value": "-0044", "@type": YEAR}}
    ),
}


def convert(path):
    output = path.with_name("out.jsonl")
    with Engine(Options(workers=0)) as engine:
        summary = write_claims([path], [RdfExtractor()], output, engine)
    return summary, [json.loads(line) for line in output.read_text().splitlines()]


@pytest.mark.parametrize("name", SAME)
def test_every_syntax_gives_the_same_claim_with_its_lexical_form(tmp_path, name):
    (tmp_path / name).write_bytes(SAME[name].encode())
    (claim,) = read_rdf(tmp_path / name)
    assert (claim.subject, claim.object, claim.datatype) == ("http://e.example/s", "-0044", YEAR)


def test_bad_lines_are_rejected_by_number_and_the_rest_loads(tmp_path):
    good = "<http://e.example/s> <http://e.example/p> "
    lines = [
        good + '"a" <https://www.one.example/g> .',
        good + '"unclosed .',
        good + '"b" <type-graph> .',
        good + "<relative> .",
        good + '"c" .',
    ]
    (tmp_path / "d.nq").write_text("\n".join(lines))
    summary, claims = convert(tmp_path / "d.nq")
    assert [(c["object"], c["source"]) for c in claims] == [
        ("a", "one.example"),
        ("b", "d.nq"),
        ("c", "d.nq"),
    ]
    assert [reject.place for reject in summary.rejects] == ["line 2", "line 4"]
    assert (summary.read, summary.rejected, summary.exit_status) == (5, 2, 3)


def test_turtle_keeps_what_came_before_a_syntax_error(tmp_path):
    (tmp_path / "d.ttl").write_text("@prefix e: <http://e.example/> .\ne:s e:p 1 .\ne:s e:p oops .")
    summary, claims = convert(tmp_path / "d.ttl")
    assert [claim["object"] for claim in claims] == ["1"]
    assert "line 3" in summary.damaged[0]


def test_a_bad_iri_in_turtle_costs_only_its_triple(tmp_path):
    (tmp_path / "d.ttl").write_text(
        "@base <http://e.example/> .\n<s> <p> 1, <http://e.example/a b>, [ <p> <%> ], <o> ."
    )
    summary, claims = convert(tmp_path / "d.ttl")
    assert [claim["object"] for claim in claims][::2] == ["1", "http://e.example/o"]
    assert [reject.place for reject in summary.rejects] == ["triple 2", "triple 3"]


def test_blank_nodes_belong_to_their_file_and_are_the_same_each_time(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.ttl").write_text(f'_:x <http://e.example/p> [ <http://e.example/q> "{name}" ] .')
    subjects = [claim.subject for claim in read_rdf(tmp_path)]
    assert len(set(subjects)) == 4
    assert subjects == [claim.subject for claim in read_rdf(tmp_path)]


def test_xml_entities_that_multiply_are_refused(tmp_path):
    (tmp_path / "a.rdf").write_text('<!DOCTYPE r [<!ENTITY a "x"><!ENTITY b "&a;&a;">]>' + SAME["a.rdf"])
    with pytest.raises(FactmillError, match="entities"):
        list(read_rdf(tmp_path / "a.rdf"))
