import random
from collections import Counter

import pytest
from fusion.fusing import EX, facts, fuse, kept, says

from factmill.fusion.gold import Gold
from factmill.fusion.policy.model import Policy, PolicyRule


def world(accuracies, *, items=150, predicate="depth", seed=1):
    """Lake n is 1000 + n deep. A source that errs picks one of many wrong values."""
    chance = random.Random(seed)
    return [
        says(
            source,
            1000 + n + (0 if chance.random() < right else chance.choice([-1, 1]) * chance.randint(1, 90)),
            f"lake{n}",
            predicate,
        )
        for n in range(items)
        for source, right in accuracies.items()
    ]


def copied(claims, source, copiers):
    return [
        says(name, int(c.object), c.subject, c.predicate)
        for c in claims
        if c.source == source
        for name in copiers
    ]


def accuracy(found):
    return sum(
        int(fact.object) == 1000 + int(fact.subject.removeprefix(EX + "lake")) for fact in found
    ) / len(found)


def test_a_source_that_usually_agrees_with_others_wins_a_tie():
    claims = world({"good": 0.95, "fair": 0.8, "other": 0.8, "bad": 0.4})
    assert kept([*claims, says("bad", 1100), says("good", 1101)]) == ["1101"]
    assert kept([*claims, says("bad", 1101), says("good", 1100)]) == ["1100"]


def test_trust_is_learned_for_each_property():
    claims = world({"a": 0.95, "b": 0.3, "c": 0.8, "d": 0.8})
    claims += world({"a": 0.3, "b": 0.95, "c": 0.8, "d": 0.8}, predicate="area", seed=2)
    claims += [says(s, n, predicate=p) for s, n in (("a", 1100), ("b", 1101)) for p in ("depth", "area")]
    found = {fact.predicate: fact.object for fact in facts(claims) if fact.subject == EX + "lake"}
    assert found == {EX + "depth": "1100", EX + "area": "1101"}


def test_trust_is_learned_for_each_rule_of_a_source():
    claims = world({"sound": 0.95, "broken": 0.1, "c": 0.7, "d": 0.8, "e": 0.8})
    for claim in claims:
        if claim.source in ("sound", "broken"):
            claim.rule, claim.source = claim.source, "a"
    pairs = [
        says("a", 1100, rule="sound"),
        says("c", 1101),
        says("a", 1100, "sea", rule="broken"),
        says("c", 1101, "sea"),
    ]
    found = {fact.subject: fact.object for fact in facts([*claims, *pairs])}
    assert (found[EX + "lake"], found[EX + "sea"]) == ("1100", "1101")


def test_sources_that_copy_each_other_count_once():
    claims = world({"a": 0.85, "b": 0.85, "c": 0.85, "origin": 0.5})
    claims += copied(claims, "origin", ["copy1", "copy2", "copy3", "copy4"])
    found, report = fuse(claims)
    assert accuracy(found) > 0.9
    assert accuracy(facts(claims, Policy(default=PolicyRule("Voting")))) < 0.6
    assert {row["source"] for row in report["trust"] if row["shares errors with"]} == {
        "origin",
        *(f"copy{n}" for n in range(1, 5)),
    }


def test_sources_that_copy_only_most_of_their_values_are_discounted_too():
    claims = world({**dict.fromkeys("abcde", 0.8), "origin": 0.5})
    origin = [claim for claim in claims if claim.source == "origin"]
    for n in range(4):
        own, copy = world({f"copy{n}": 0.6}, seed=n + 2), copied(origin, "origin", [f"copy{n}"])
        claims += [own[item] if item % 12 == n else copy[item] for item in range(len(own))]
    assert accuracy(facts(claims)) > 0.9
    assert accuracy(facts(claims, Policy(default=PolicyRule("Voting")))) < 0.9


@pytest.mark.parametrize("copiers", [[], ["copy"]])
def test_sources_that_are_alike_because_they_are_right_are_not_discounted(copiers):
    claims = world({"a": 1, "b": 1, "c": 1, "bad": 0.4})
    found = facts([*claims, *copied(claims, "bad", copiers)])
    assert accuracy(found) == 1
    assert min(fact.confidence for fact in found) > (0.5 if copiers else 0.9)


def test_given_trust_outweighs_a_majority():
    claims = [says("a", 10), says("b", 10), says("c", 12)]
    assert kept(claims, Policy(trust={"a": 0.4, "b": 0.4, "c": 0.97})) == ["12"]


def test_of_several_true_values_only_the_barely_supported_are_dropped():
    claims = []
    for n in range(40):
        claims += [says(f"s{s}", "trout", f"lake{n}", "fish") for s in range(10)]
        claims += [says(f"s{(s + n) % 10}", "pike", f"lake{n}", "fish") for s in range(4)]
        claims.append(says(f"s{n % 10}", "shark", f"lake{n}", "fish"))
    assert kept(claims, subject="lake0") == ["pike", "trout"]


def test_the_several_values_of_a_property_are_kept_even_where_each_source_gives_one():
    lists = [says("a", fish, f"lake{n}", "fish") for n in range(5) for fish in ("trout", "pike")]
    claims = [
        says("a", "eel", predicate="fish"),
        says("b", "eel", predicate="fish"),
        says("c", "carp", predicate="fish"),
    ]
    assert kept([*lists, *claims]) == ["carp", "eel"]


@pytest.mark.parametrize("function", ["Truth", "Maximum", "Average", "Voting"])
@pytest.mark.parametrize("sane", [[5000], [5000, 5000], [4990, 5010, 5000]])
def test_a_wild_value_neither_wins_nor_enters_a_mean(function, sane):
    claims = [says("a", 690_000_000_000_000), *(says(f"s{n}", value) for n, value in enumerate(sane))]
    (fact,) = facts(claims, Policy([PolicyRule(function, EX + "depth")], trust={"a": 0.99}))
    assert 4990 <= int(fact.object) <= 5010
    assert "690000000000000" in [one.object for one in fact.rivals]


def test_a_majority_does_not_make_a_value_credible_that_is_far_beyond_the_property():
    assert kept([*world({"a": 1}), says("b", 10**14), says("c", 10**14), says("a", 1100)]) == ["1100"]


def test_a_large_number_is_not_wild_where_the_property_has_others_like_it():
    towns = [says("a", 10 ** (2 + n % 3 + 3 * (n < 5)), f"town{n}") for n in range(100)]
    assert kept([*towns, says("a", 2_100_000), says("b", 2)], Policy(trust={"a": 0.9, "b": 0.5})) == [
        "2100000"
    ]


def test_a_lone_wild_value_is_still_a_fact():
    assert kept([*world({"a": 1}), says("a", 10**14)]) == [str(10**14)]


def test_measurements_that_differ_by_rounding_back_each_other():
    assert kept([says("a", 19.5), says("b", 25.31), says("c", 25.3), says("d", 25.309)])[0].startswith("25.3")


def test_a_rounded_number_supports_the_exact_one_and_costs_it_no_confidence():
    claims = [says("a/1", 964, confidence=0.9), says("a/2", 964.08, confidence=0.9)]
    (fact,) = facts(claims, Policy([PolicyRule(property=EX + "depth", values="one")]))
    assert (len(fact.supporters), fact.rivals, fact.confidence) == (2, [], 0.9)


def test_confidence_grows_with_independent_sources_and_falls_with_rivals():
    def confidence(*claims):
        (fact,) = facts([says(source, value, confidence=stated) for source, value, stated in claims])
        return fact.confidence

    assert confidence(("a", 1, 0.8)) == confidence(("a/1", 1, 0.8), ("a/2", 1, 0.6)) == 0.8
    assert confidence(("a", 1, 0.8), ("b", 1, 0.6)) > 0.85
    assert confidence(("a", 1, 0.8), ("b", 2, 0.6)) < confidence(("a", 1, 0.8), ("b", 2, 0.1)) < 0.8


def test_a_lone_claim_is_less_sure_than_a_confirmed_one():
    claims = world({"a": 0.9, "b": 0.9, "c": 0.9, "bad": 0.1})
    claims += [says("a", 1, "lone", "area"), says("bad", 1, "doubtful"), says("a", 1), says("b", 1)]
    confidence = {fact.subject.removeprefix(EX): fact.confidence for fact in facts(claims)}
    assert confidence["doubtful"] < 0.3 < confidence["lone"] < confidence["lake"] < 1


def test_confident_facts_are_right_and_doubtful_ones_often_are_not():
    found = facts(world({"a": 0.7, "b": 0.6, "c": 0.5}, items=600))
    assert accuracy([fact for fact in found if fact.confidence >= 0.8]) > 0.9
    assert accuracy([fact for fact in found if fact.confidence < 0.5]) < 0.6


def test_a_threshold_keeps_weak_claims_out_of_the_graph():
    claims = [says("a", 1, confidence=0.4), says("a", 2, "sea", confidence=0.95)]
    found, report = fuse(claims, threshold=0.5)
    assert [fact.object for fact in found] == ["2"]
    assert report["claims left out as weak"] == 1
    assert len(facts(claims)) == 2


def test_the_report_shows_agreement_trust_confidence_and_conflicts():
    found, report = fuse(world({"a": 1, "b": 1, "c": 0.5}, items=100))
    agreement = {(row["source"], row["other"]): row["agreement"] for row in report["agreement"]}
    assert agreement["a", "b"] == 1
    assert agreement["a", "c"] == pytest.approx(1 - report["conflicts"] / 100, abs=0.02)
    trust = {row["source"]: row["trust"] for row in report["trust"]}
    assert trust["c"] == pytest.approx(agreement["a", "c"], abs=0.05)
    assert sum(band["facts"] for band in report["confidence"]) == len(found) == report["facts"]
    assert report["closest conflicts"][0]["rivals from"] == "c"


def camp(size, fidelity, *, independent=5):
    """Independent sources, and a camp that repeats a poor origin's values with this probability."""
    chance, origin = random.Random(7), world({"origin": 0.5})
    claims = world(dict.fromkeys("abcdefgh"[:independent], 0.8), seed=20)
    for n in range(size):
        own, copy = world({f"copy{n}": 0.6}, seed=n + 2), copied(origin, "origin", [f"copy{n}"])
        claims += [c if chance.random() < fidelity else o for c, o in zip(copy, own, strict=True)]
    return claims


@pytest.mark.parametrize(("size", "fidelity"), [(5, 0.85), (8, 0.7), (7, 0.5)])
def test_a_camp_of_loose_copiers_does_not_win_by_its_size(size, fidelity):
    assert accuracy(facts(camp(size, fidelity))) > 0.95


def test_camps_that_cannot_be_told_apart_are_left_to_plain_voting():
    biased = world(dict.fromkeys("wxyz", 0.8), seed=3)
    for claim in biased:
        claim.object = str(int(claim.object) + 200)
    claims = [*world(dict.fromkeys("abcd", 0.8)), *biased]
    found, report = fuse(claims)
    assert 0.3 < accuracy(found) < 0.7
    assert sum(fact.confidence for fact in found) / len(found) < 0.8
    assert "two camps" in report["warnings"][0]


def test_camps_leave_only_the_property_that_they_dispute_to_plain_voting():
    biased = world(dict.fromkeys("wxyz", 0.8), seed=3, predicate="area")
    for claim in biased:
        claim.object = str(int(claim.object) + 200)
    claims = [*world(dict.fromkeys("abcd", 0.8), predicate="area"), *biased]
    claims += world(dict.fromkeys("abcdwxy", 0.99) | {"z": 0.7})
    found, report = fuse([*claims, says("z", 1100), says("y", 1101)])
    assert [fact.object for fact in found if fact.subject == EX + "lake"] == ["1101"]
    assert ("area" in report["warnings"][0], "depth" in report["warnings"][0]) == (True, False)


@pytest.mark.parametrize("seed", range(3))
def test_landing_on_one_of_two_false_values_is_not_taken_for_finding_the_truth(seed):
    chance, claims = random.Random(seed), []
    for n in range(200):
        false = [1000 + n - 1, 1000 + n + 1]
        copied = 1000 + n if chance.random() < 0.4 else chance.choice(false)
        for source in range(10):
            usual, sure = (1000 + n, 0.8) if source < 5 else (copied, 0.75)
            claims.append(
                says(f"s{source}", usual if chance.random() < sure else chance.choice(false), f"lake{n}")
            )
    for fact in facts(claims):
        assert len(fact.supporters) >= max(Counter(one.object for one in fact.rivals).values(), default=0)


def test_a_rounding_does_not_beat_a_value_that_more_sources_state():
    claims = [says(s, 25.3) for s in "abc"] + [says("d", 25), says("e", 24.6), says("f", 24.8)]
    assert kept(claims) == ["25.3"]


def test_numbers_that_hardly_vary_between_items_are_rivals_however_close():
    hours = [
        says(source, round(29.8 + n / 50 + off, 2), f"hour{n}", "pressure")
        for n in range(20)
        for source, off in (("a", 0), ("b", 0.01))
    ]
    assert max(fact.confidence for fact in facts(hours)) < 0.6 < facts(hours[:2])[0].confidence


@pytest.mark.parametrize("fidelity", [1, 0.8])
def test_with_gold_a_source_that_is_nearly_always_right_is_followed_against_twenty(fidelity):
    origin, chance = world({"origin": 0.75}), random.Random(3)
    claims = world({"sure": 0.99}, seed=9)
    for n in range(20):
        own, copy = world({f"copy{n}": 0.75}, seed=n + 2), copied(origin, "origin", [f"copy{n}"])
        claims += [c if chance.random() < fidelity else o for c, o in zip(copy, own, strict=True)]
    gold = Gold("gold", [says("gold", 1000 + n, f"lake{n}") for n in range(50)])
    assert accuracy(facts(claims, gold=gold)) > 0.96


@pytest.mark.parametrize(
    ("claims", "trust", "reason"),
    [
        ([says("a", 5), says("b", 5), says("c", 7)], {}, "more than any rival"),
        ([says("a", 5), says("b", 7), says("c", 7)], {"a": 0.99, "b": 0.4, "c": 0.4}, "more trusted"),
        ([says("a", 5), says("b", 7)], {}, "a tie"),
        ([says("a", 5), says("b", 10**9)], {"a": 0.4, "b": 0.9}, "too far"),
        ([says("a", 5.01), says("b", 5.02), says("c", 9.5)], {}, "backed by the values near it"),
        ([says("a", 5), says("b", 5), *(says(s, 7, witness="w") for s in "cde")], {}, "copy each other"),
    ],
)
def test_the_reason_given_is_the_real_one_and_the_winner_is_the_likeliest(claims, trust, reason):
    (fact,) = facts(claims, Policy(trust=trust))
    assert reason in fact.reason
    assert {one.probability for one in fact.supporters} == {fact.confidence}
    assert all(0 <= rival.probability <= fact.confidence and 0 < rival.trust < 1 for rival in fact.rivals)
