import re
import tarfile

import pytest

from factmill.fusion.policy.file import read_policy
from factmill.fusion.sieve.reader import read_sieve
from factmill.model.errors import FactmillError

EX = "http://ex.example/"
SIEVE = """<Sieve xmlns="http://www4.wiwiss.fu-berlin.de/ldif/">
<Prefixes><Prefix id="ex" namespace="http://ex.example/"/></Prefixes>
<QualityAssessment>
<AssessmentMetric id="sieve:order">
<ScoringFunction class="ScoredPrefixList"><Param name="list" value="http://c. http://a."/></ScoringFunction>
</AssessmentMetric>
</QualityAssessment>
<Fusion>
<Class name="ex:Town ex:City">
<Property name="ex:size">
<FusionFunction class="KeepFirst" metric="sieve:order"/>
</Property>
</Class>
</Fusion>
</Sieve>
"""
KEEP_FIRST = '<FusionFunction class="KeepFirst" metric="sieve:order"/>'
LEARNER = """<SieveFPL>
<Parameters><SelectionMethod name="{method}" error="0.05"/></Parameters>
<Input><GoldStandard>gold\\gold.nt</GoldStandard><dumpLocation>dumps</dumpLocation></Input>
<Output><SieveSpec>best\\sieve.xml</SieveSpec><FPLReport valmatrix="true">report.txt</FPLReport></Output>
{sieve}</SieveFPL>"""


def quads(kind, **towns):
    """Each town's sizes, as the graphs a, b and c give them."""
    lines = []
    for town, sizes in towns.items():
        lines.append(
            f"<{EX}{town}> <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <{EX}{kind}> <type-graph> ."
        )
        lines += [
            f'<{EX}{town}> <{EX}size> "{s}" <http://{g}.example/> .'
            for g, s in zip("abc", sizes, strict=False)
        ]
    return "\n".join(lines) + "\n"


def learner(folder, data, gold, functions, method="MaxCorrectValues", more=""):
    for name in ("gold", "dumps"):
        (folder / name).mkdir(exist_ok=True)
    (folder / "dumps" / "data.nq").write_text(data)
    (folder / "gold" / "gold.nt").write_text(
        "".join(f'<{EX}{s}> <{EX}size> "{size}" .\n' for s, size in gold)
    )
    pool = "".join(f'<FusionFunction class="{name}"/>' for name in functions)
    sieve = SIEVE.replace(KEEP_FIRST, pool).replace("</Fusion>", f"{more}</Fusion>")
    (folder / "fpl.xml").write_text(LEARNER.format(method=method, sieve=sieve))
    return folder / "fpl.xml"


def chosen(folder):
    return [rule.function for rule in read_sieve(folder / "best" / "sieve.xml").rules]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</AssessmentMetric>", "", "line 7: not well-formed .* close the <AssessmentMetric> of line 4"),
        (
            '"KeepFirst"',
            '"KeepFrist"',
            "line 11: unknown fusion function 'KeepFrist': did you mean 'KeepFirst'",
        ),
        ("ScoredPrefixList", "Luck", "line 5: unknown scoring function 'Luck'"),
        ('metric="sieve:order"', 'metric="sieve:older"', "line 11: the metric sieve:older is not defined"),
        (' metric="sieve:order"', "", "line 11: <FusionFunction> has no metric"),
        ("ex:size", "dbo:size", "line 10: unknown prefix 'dbo'"),
        ("<Param", "<Parm", "line 5: <Parm> does not belong in <ScoringFunction>"),
        ("<Param", '<Input path="?G/no:x"/><Param', "line 5: unknown prefix 'no'"),
        (KEEP_FIRST, KEEP_FIRST * 2, "line 11: a property takes one"),
        ("</Class>", '<Property name="ex:size"/></Class>', "line 13: line 10 already fuses"),
        ("<Sieve ", '<!DOCTYPE Sieve [<!ENTITY a "b">]><Sieve ', "line 1: entity declarations"),
    ],
)
def test_a_fault_in_a_sieve_file_is_named_with_its_line(tmp_path, old, new, message):
    (tmp_path / "sieve.xml").write_text(SIEVE.replace(old, new))
    with pytest.raises(FactmillError, match=f"sieve.xml, {message}"):
        read_sieve(tmp_path / "sieve.xml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    text = f'<?xml version="1.0" encoding="utf-8"  ?>\n{SIEVE}'
    (tmp_path / "clean.xml").write_text(text)
    (tmp_path / "saved.xml").write_text(text, encoding, newline="\r\n")
    assert read_sieve(tmp_path / "saved.xml") == read_sieve(tmp_path / "clean.xml")


def test_the_files_own_prefix_overrides_a_predeclared_one(tmp_path):
    (tmp_path / "sieve.xml").write_text(SIEVE.replace('id="ex"', 'id="owl"').replace("ex:", "owl:"))
    assert read_sieve(tmp_path / "sieve.xml").rules[0].property == EX + "size"


def test_chosen_values_stay_in_their_graphs_and_other_classes_pass(cli, tmp_path):
    (tmp_path / "sieve.xml").write_text(SIEVE)
    (tmp_path / "data.nq").write_text(quads("City", ostrel=[1, 2, 3]) + quads("Lake", orrin=[4, 5]))
    done = cli("fuse", tmp_path / "data.nq", "--policy", tmp_path / "sieve.xml")
    assert re.findall(r'size> "(\d)" <http://(\w)', done.out) == [("4", "a"), ("5", "b"), ("3", "c")]


def test_a_sieve_file_converts_to_toml_and_back_unchanged(cli, tmp_path):
    aggregate = SIEVE.replace(
        "<QualityAssessment>", '<QualityAssessment><AggregateMetric id="ex:all" class="Average">'
    )
    (tmp_path / "a.xml").write_text(
        aggregate.replace("</QualityAssessment>", "</AggregateMetric></QualityAssessment>")
    )
    assert cli("policy", tmp_path / "a.xml", "-o", tmp_path / "b.toml") == (0, "", "")
    assert cli("policy", tmp_path / "b.toml", "-o", tmp_path / "c.xml") == (0, "", "")
    assert (
        read_sieve(tmp_path / "a.xml") == read_policy(tmp_path / "b.toml") == read_sieve(tmp_path / "c.xml")
    )


def test_a_native_policy_converts_with_the_prefixes_it_needs_or_says_why_not(cli, tmp_path):
    native = '[[property]]\nname = "https://v.example/ns#size"\nclasses = ["dbo:Town"]\nfunction = "Voting"\n'
    (tmp_path / "a.toml").write_text(native)
    assert cli("policy", tmp_path / "a.toml", "-o", tmp_path / "a.xml").code == 0
    assert read_sieve(tmp_path / "a.xml").rules == read_policy(tmp_path / "a.toml").rules
    (tmp_path / "a.toml").write_text(native.replace("Voting", "Median") + 'tolerance = "5%"\n')
    refused = cli("policy", tmp_path / "a.toml")
    assert (refused.code, refused.out) == (1, "")
    assert re.search("cannot express the function Median .*; the tolerance", refused.err)


@pytest.mark.parametrize(("method", "best"), [("MaxCorrectValues", "Maximum"), ("MinAbsError", "Average")])
def test_each_selection_method_has_its_own_winner(cli, tmp_path, method, best):
    data = quads("Town", one=[80, 100], two=[20, 400], ungraded=[1, 2])
    spec = learner(tmp_path, data, [("one", 100), ("two", 100)], ["Average", "Maximum"], method)
    assert (cli("learn", spec).code, chosen(tmp_path)) == (0, [best])
    report = (tmp_path / "report.txt").read_text()
    assert f"1, mean absolute error : {3**0.5 / 2}, count : 2.0\n1, true mean error : 1.5\n" in report
    assert f"{EX}ungraded\t1.5 (average)\t2 (http://b.example/)\tnull\n" in report.replace("1.5E0", "1.5")


def test_the_learner_does_not_copy_the_originals_quirks(cli, tmp_path):
    data = quads("Town", cold=[-10, -2], twice=[7, 1], odd=[1, 2]) + quads(
        "Lake", orrin=["big", "big", "small"]
    )
    gold = [("cold", -10), ("twice", 1), ("twice", 99), ("odd", "unknown"), ("orrin", "big")]
    pool = '<FusionFunction class="Average"/><FusionFunction class="Voting"/><FusionFunction class="Voting"/>'
    lakes = f'<Class name="ex:Lake"><Property name="ex:size">{pool}</Property></Class>'
    assert cli("learn", learner(tmp_path, data, gold, ["Maximum", "Minimum"], more=lakes)).code == 0
    report = (tmp_path / "report.txt").read_text()
    assert chosen(tmp_path) == ["Minimum", "Voting"]
    assert re.findall(r"is (N\w+)|correct values : (\d)\n", report) == [
        ("NUMERIC", ""),
        ("", "0"),
        ("", "2"),
        ("NOMINAL", ""),
    ]
    assert "Best fusion function:\n1 : 1 out of 1\n2 : 1 out of 1\n" in report


def test_the_learner_overwrites_its_own_file_but_not_an_edited_one(cli, tmp_path):
    spec = learner(tmp_path, quads("Town", one=[1, 2]), [("one", 2)], ["Maximum"])
    assert (cli("learn", spec).code, cli("learn", spec).code) == (0, 0)
    learned = tmp_path / "best" / "sieve.xml"
    learned.write_text(learned.read_text().replace("Maximum", "Voting"))
    assert (cli("learn", spec).code, chosen(tmp_path)) == (1, ["Voting"])
    assert (cli("learn", spec, "--force").code, chosen(tmp_path)) == (0, ["Maximum"])


def test_gold_that_overlaps_no_claim_is_an_error_showing_both_sides(cli, tmp_path):
    done = cli("learn", learner(tmp_path, quads("Town", one=[1, 2]), [("elsewhere", 2)], ["Maximum"]))
    assert (done.code, (tmp_path / "report.txt").exists()) == (1, False)
    assert f"{EX}elsewhere {EX}size, and the claims have {EX}one {EX}size" in done.err


@pytest.fixture(scope="module")
def ldif(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sieve")
    with tarfile.open(data / "fusion" / "ldif-sieve-examples.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "ldif"


def test_every_runnable_example_runs_unchanged(cli, ldif):
    cities = ldif / "examples" / "dbpedia-multilang"
    assert cli("learn", cities / "SieveFPL.xml").code == 0
    files = [*ldif.glob("examples/**/sieve/*.xml"), cities / "sieve-optimal" / "sieve_optimal.xml"]
    inputs = (ldif / "examples" / "rio" / "dumps", cities / "dumps-3cities")
    assert [cli("fuse", *inputs, "--policy", file).code for file in files] == [0] * 6
    for broken in ldif.glob("**/example-*.xml"):
        assert re.search(r"line \d+: unknown fusion function", cli("fuse", *inputs, "--policy", broken).err)


def test_the_originals_own_test_case(cli, ldif):
    case = ldif / "ldif-singlemachine/src/test/resources/sieve"
    done = cli(
        "fuse", case / "sources", "--policy", case / "sieveConfig/sieve-config.xml", "--now", "2014-01-01"
    )
    assert len(done.out.splitlines()) == 13
    kept = re.findall(r'resource/Ubatuba> \S+ "(.*?)"', done.out)
    assert kept == ["3.3669845434368E8", "7.12E8", "1637-10-28", "81246"]


def test_the_published_report_reproduces(cli, ldif):
    cities = ldif / "examples" / "dbpedia-multilang"
    spec = (cities / "SieveFPL.xml").read_text().replace(">dumps-3cities<", ">dumps-nl<")
    pool = (
        KEEP_FIRST.replace("order", "recency")
        + '<FusionFunction class="Average"/><FusionFunction class="Maximum"/>'
    )
    spec = re.sub(r'(?s)country">.*</Property>', f'populationTotal">{pool}</Property>', spec)
    (cities / "nl.xml").write_text(spec.replace("3-capitals.gold", "cities1000-Netherlands.gold"))
    assert cli("learn", cities / "nl.xml", "--now", "2014-01-01").code == 0
    lines = (cities / "FPL_report.txt").read_text().splitlines()
    assert set(lines) >= {
        "Number of gold standard values = 493",
        "1, mean absolute error : 0.022413082496238555, count : 493.0",
        "1, number of 5.0% correct values : 301",
        "2, mean absolute error : 0.021932866337685517, count : 493.0",
        "MaxCorrectValues: best fusion function ID, number of correct values : 2, 329",
        "http://dbpedia.org/resource/Buitenpost\t5834 (en)\t5777 (average)\t5834 (en)\t5764 (gold)",
    }
