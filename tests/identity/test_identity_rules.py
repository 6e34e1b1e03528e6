import pytest
from hypothesis import given
from hypothesis import strategies as st
from identities import V, iri, resolved, thing

import factmill
from factmill.identity import settle
from factmill.identity.keys import key_value
from factmill.kb import clusters
from factmill.kb.build import build_kb
from factmill.kb.clusters import Clusters, Member, Merge
from factmill.model.claim import Claim
from factmill.model.vocab import OWL, OWL_SAME_AS, RDF_TYPE, XSD_DOUBLE, XSD_STRING

ISBN = [V + "isbn"]


def test_same_as_is_transitive_and_no_other_subject_changes_the_iri():
    found = resolved(
        thing("a1", x=1, same="b1"), thing("b1", x=1, same="c1"), thing("b2", x=2), thing("c1", x=1)
    )
    assert found.links == {"b1": "a1", "c1": "a1"}


def test_an_iri_that_a_run_gave_stays_when_a_better_one_arrives(tmp_path):
    def run(*lines):
        (tmp_path / "in.nt").write_text("".join(f"{line} .\n" for line in lines))
        project = factmill.Project.from_settings(inputs=tmp_path / "in.nt", output=tmp_path / "out")
        return set(factmill.run(project, workers=0).facts()["subject"].to_pylist())

    first = f'<{iri("m1")}> <{V}height> "5"'
    assert run(first) == {iri("m1")}
    assert run(first, f'<{iri("a1")}> <{V}width> "2"', f"<{iri('a1')}> <{OWL_SAME_AS}> <{iri('m1')}>") == {
        iri("m1")
    }


@pytest.mark.parametrize(
    ("between", "links"), [("Borderland", {}), ("Northland", {"b1": "a1"})], ids=["no clue", "a name vouches"]
)
def test_a_chain_of_links_does_not_join_what_one_source_tells_apart(between, links):
    found = resolved(
        thing("a1", label="Northland"),
        thing("a2", label="Southland"),
        thing("b1", label=between, same=["a1", "a2"]),
    )
    assert (found.links, found.refused) == (links, {clusters.ONE_SOURCE})


def test_a_source_may_itself_say_that_two_of_its_names_are_one_thing():
    assert resolved(thing("a1", label="Bombay", same="a2"), thing("a2", label="Mumbai")).links == {"a2": "a1"}


def test_the_preferred_source_keeps_its_iri_and_an_unknown_one_is_reported():
    found = resolved(thing("a1", x=1, same="b1"), thing("b1", x=1), thing("b2", x=2), prefer=["nobody", "a"])
    assert found.links == {"b1": "a1"}
    assert "no source is called 'nobody'" in found.report["warnings"][0]


def test_a_described_iri_survives_one_only_linked_to_and_a_given_one_survives_a_minted_one():
    assert resolved(thing("z1", x=1, same="a1")).links == {"a1": "z1"}
    assert resolved(thing("a1", x=1, same="b1"), thing("b1", x=1), base="http://a.example/").links == {
        "a1": "b1"
    }


def test_an_isbn_10_equals_its_isbn_13_even_within_one_source_and_under_another_property():
    found = resolved(
        thing("a1", isbn="0-306-40615-2"),
        thing("a2", isbn="978 0306406157"),
        thing("b1", ean="9780306406157"),
        thing("b2", ean="9780140449136"),
        keys=[*ISBN, V + "ean"],
    )
    assert found.links == {"a2": "a1", "b1": "a1"}


def test_a_property_declared_inverse_functional_is_a_key():
    declared = [Claim(V + "code", RDF_TYPE, OWL + "InverseFunctionalProperty", source="a")]
    assert resolved(declared, thing("a1", code="AB-12"), thing("b1", code="ab 12")).links == {"b1": "a1"}


def test_different_keys_never_merge_whatever_else_agrees():
    book = {"label": "The Silent Shore", "author": "Ines Varga", "pages": 311}
    one, other = thing("a1", isbn="9780306406157", **book), thing("b1", isbn="9780140449136", **book)
    assert resolved(one, other, keys=ISBN).links == {}
    bridged = resolved(one, other, thing("c1", same=["a1", "b1"]), keys=ISBN, match=False)
    assert (bridged.links, bridged.refused) == ({"c1": "a1"}, {clusters.DIFFERENT_KEYS})


@pytest.mark.parametrize("text", ["", "n/a", "-", "0000000000", "None", "9999999999999"])
def test_a_placeholder_is_no_key(text):
    assert key_value(text, XSD_STRING) is None


def test_keys_compare_normalised_but_keep_what_tells_them_apart():
    assert key_value("012345678905", XSD_STRING) == key_value("00012345678905", XSD_STRING)
    assert key_value("1200.0", XSD_DOUBLE) == key_value("1200", XSD_STRING)
    assert len({key_value(text, XSD_STRING) for text in ("1.2", "12", "-12", "012")}) == 4


def test_a_key_that_no_claim_has_is_reported_with_the_nearest_property():
    [warning] = resolved(thing("a1", isbn="x"), keys=[V + "isbm"]).report["warnings"]
    assert f"did you mean '{V}isbn'" in warning


def test_a_runaway_cluster_is_reported_and_left_wholly_unmerged():
    crowd = [thing(f"a{n}", code="see cover") for n in range(40)]
    chain = [thing(f"b{n}", x=n, same=f"b{n + 1}") for n in range(40)]
    found = resolved(*crowd, *chain, thing("c1", code="k7"), thing("c2", code="k7"), keys=[V + "code"])
    assert (found.links, found.refused) == ({"c2": "c1"}, {clusters.TOO_LARGE})
    assert "cluster too large" in found.report["warnings"][0]


def test_one_subject_from_each_of_many_sources_is_not_too_large():
    shops = [thing(f"a{n}", source=f"shop{n}", isbn="0306406152") for n in range(60)]
    assert len(resolved(*shops, keys=ISBN, match=False).links) == 59


def test_rows_and_statements_are_never_merged():
    rows = [thing(name, node=True, isbn="0306406152", label="Same", same="c1") for name in ("a1", "b1")]
    assert resolved(*rows, thing("c1", isbn="0306406152", same="a1"), keys=ISBN).links == {}


def test_settings_and_link_files_overrule_the_evidence():
    books = [
        thing("a1", isbn="0306406152"),
        thing("b1", isbn="0306406152"),
        thing("c1", isbn="9780140449136"),
    ]
    found = resolved(*books, keys=ISBN, different=[[iri("a1"), iri("b1")]], same=[[iri("b1"), iri("c1")]])
    assert found.links == {"c1": "b1"}
    apart = resolved(
        *books, keys=ISBN, match=False, links=[Claim(iri("b1"), OWL + "differentFrom", iri("a1"))]
    )
    assert (apart.links, apart.refused) == ({}, {clusters.OVERRULED})


def test_batches_of_any_size_give_the_same_links(monkeypatch):
    things = [thing(f"a{n}", x=n, same=[f"b{n}", f"c{n}"]) for n in range(6)]
    whole = resolved(*things, match=False).links
    monkeypatch.setattr(settle, "_BATCH_IRIS", 8)
    tangle = thing("d0", x=0, same=[f"e{n}" for n in range(9)])
    found = resolved(*things, tangle, match=False)
    assert (len(whole), found.links, found.refused) == (12, whole, {clusters.TOO_LARGE})


def test_a_key_that_too_many_share_costs_them_no_other_merge(monkeypatch):
    monkeypatch.setattr(settle, "_BATCH_IRIS", 8)
    things = [thing(f"a{n}", code="K-777", same=f"b{n}") for n in range(30)]
    found = resolved(*things, keys=[V + "code"], match=False)
    assert (found.links, found.refused) == ({f"b{n}": f"a{n}" for n in range(30)}, {clusters.TOO_LARGE})


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    things = [
        thing("k1", a="Lake", label="Lake Orrin", area=41.5, depth=88),
        thing("k2", a="Lake", label="Black Lake", area=3.25, depth=12),
        thing("k3", a="Lake", label="Black Lake", area=170.0, depth=64),
        thing("k4", a="Book", label="Tides", isbn="9780306406157"),
        [Claim(iri("k1"), OWL_SAME_AS, iri("w1"))],
    ]
    return build_kb(
        [claim for claims in things for claim in claims], tmp_path_factory.mktemp("kb") / "kb.sqlite"
    )


def test_the_kbs_iri_survives_its_other_names_its_keys_and_its_look_alikes(kb):
    found = resolved(
        thing("w1", height=5),
        thing("a1", isbn="0-306-40615-2"),
        thing("b1", a="Lake", label="Black lake", area=170.0, depth=64),
        thing("c1", a="Lake", label="Black Lake"),
        kb=kb,
        keys=ISBN,
        prefer=["a", "b"],
    )
    assert found.links == {"w1": "k1", "a1": "k4", "b1": "k3"}


def test_two_entities_of_the_kb_never_merge(kb):
    found = resolved(thing("k2", source="a", x=1, same="k3"), kb=kb)
    assert (found.links, found.refused) == ({}, {clusters.TWO_IN_KB})


@given(st.data())
def test_clusters_keep_the_rules_in_whatever_order_merges_are_proposed(data):
    names = st.sampled_from([f"{source}{n}" for source in "abc" for n in range(3)])
    pairs = data.draw(st.lists(st.tuples(names, names, st.sampled_from([0.6, 0.9])), max_size=12))
    members = [
        Member(name, [name[0]], False, [], []) for name in {name for pair in pairs for name in pair[:2]}
    ]

    def groups(proposed):
        joined = Clusters(members, 20)
        list(joined.decide(Merge(one, other, clusters.SIMILARITY, score) for one, other, score in proposed))
        return sorted(sorted(member.iri for member in group) for group in joined.groups())

    assert groups(pairs) == groups(data.draw(st.permutations(pairs)))
    assert all(len({name[0] for name in group}) == len(group) for group in groups(pairs))
