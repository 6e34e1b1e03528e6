import pickle

import pytest

from factmill.fusion.mapping import read_mapping
from factmill.fusion.policy.file import parse_policy, policy_text, read_policy
from factmill.fusion.policy.model import Metric, Policy, PolicyRule
from factmill.model.errors import FactmillError
from factmill.model.vocab import DBO, PREFIXES

EX = "http://example.org/"
FULL = Policy(
    rules=[
        PolicyRule("KeepFirst", DBO + "populationTotal", [DBO + "City"], metric="recent", kb="votes"),
        PolicyRule(
            "Truth", EX + "fish", values="many", support=0.3, trust={"a.example": 0.9, 'odd "name"': 0.2}
        ),
        PolicyRule("Voting", EX + "depth", tolerance="5%, 10min", params={"k": 2}),
    ],
    default=PolicyRule("Median"),
    metrics={"recent": Metric("TimeCloseness", {"timeSpan": 500}, ["?GRAPH/ldif:lastUpdate"])},
    prefixes={"ex": EX},
    equivalent={EX + "tiefe": EX + "depth"},
    trust={"b.example": 0.5},
    kb="votes",
    by_graph=True,
)


@pytest.mark.parametrize("policy", [Policy(), FULL])
def test_a_written_policy_reads_back_the_same(policy):
    assert parse_policy(policy_text(policy, {EX + "fish": "A note."}), "policy.toml") == policy


def test_defaults_are_not_written_even_after_a_trip_to_a_worker():
    assert policy_text(pickle.loads(pickle.dumps(Policy()))) == "format = 1\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_policy_saved_on_windows_is_the_same_policy(tmp_path, encoding):
    (tmp_path / "policy.toml").write_text(policy_text(FULL), encoding, newline="\r\n")
    assert read_policy(tmp_path / "policy.toml") == FULL


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('function = "Votign"', "line 3: unknown fusion function 'Votign': did you mean 'Voting'"),
        ('fucntion = "Voting"', "line 3: .*did you mean 'function'"),
        ('function = "KeepFirst"', "line 3: KeepFirst needs a metric"),
        ('metric = "recent"', "line 3: the metric 'recent' is not defined"),
        ('tolerance = "a bit"', "line 3: 'a bit' is not a tolerance"),
        ("support = 30", "line 3: .*<= 1"),
        ('classes = ["dob:City"]', "line 3: unknown prefix 'dob'"),
        ('function = "Voting"\nvalues = "many"', "line 3: Voting keeps one value"),
        ('[[property]]\nname = "dbo:depth"', "an earlier rule hides one for dbo:depth"),
        ('[metric.m]\nfunction = "TimeClosenes"', "line 4: .*TimeClosenes"),
    ],
)
def test_a_mistake_gets_its_line_and_a_fix(setting, message):
    with pytest.raises(FactmillError, match=f"^policy.toml.*{message}"):
        parse_policy(f'[[property]]\nname = "dbo:depth"\n{setting}\n', "policy.toml")


def test_a_newer_format_is_refused_before_its_keys_are_looked_at():
    with pytest.raises(FactmillError, match=r"newer format \(2.*upgrade"):
        parse_policy("format = 2\nnovelty = true", "policy.toml")


@pytest.mark.parametrize(
    "text",
    [
        "gn:population,dbo:populationTotal",
        'Mapping: 2020\r\ngold;claims\r\n\r\n"gn:population";"dbo:populationTotal";\r\n',
        f"<{PREFIXES['gn']}population>\t{DBO}populationTotal",
    ],
)
def test_a_mapping_table_may_be_saved_in_any_usual_way(tmp_path, text):
    (tmp_path / "map.csv").write_text(text, "utf-8-sig", newline="")
    assert read_mapping(tmp_path / "map.csv") == [(PREFIXES["gn"] + "population", DBO + "populationTotal")]


@pytest.mark.parametrize(
    "text", ["gold,claims\ngn:population,population", "gn:name,rdfs:label\nlat,latitude"]
)
def test_a_mapping_line_without_two_properties_is_an_error(tmp_path, text):
    (tmp_path / "map.csv").write_text(text)
    with pytest.raises(FactmillError, match="line 2: write two properties"):
        read_mapping(tmp_path / "map.csv")


@pytest.mark.parametrize("iri", ["ex:size", "schema:name", "urn:x:size"])
def test_an_iri_that_looks_like_a_prefixed_name_is_read_back_unchanged(iri):
    policy = Policy(rules=[PolicyRule("Voting", iri, [iri])], equivalent={EX + "size": iri})
    assert parse_policy(policy_text(policy), "policy.toml") == policy
