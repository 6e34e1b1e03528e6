import math
import random

import pytest

from factmill.model.errors import FactmillError
from factmill.model.linear import Example, Model, WeightsFile, fit, log_odds, parts, probability, softmax
from factmill.store.toml import parse_toml

TRUE = {"always": -0.5, "good": 2.0, "bad": -1.0}


class Sample(WeightsFile, kw_only=True):
    cut: float = 0.5
    one: Model
    many: dict[str, Model]


def answers(count=4000):
    rng = random.Random(1)
    rows = [{"always": 1.0, "good": rng.gauss(0, 1), "bad": rng.gauss(0, 1)} for _ in range(count)]
    return [Example.yes_no(row, rng.random() < probability(TRUE, row)) for row in rows]


def test_a_feature_without_a_weight_counts_nothing():
    assert log_odds(TRUE, {"good": 2, "unheard of": 9}) == 4
    assert parts({"a: x": 1, "a: y": 2}, {"a: x": 1, "b": 1}, {"a: y": 2}) == {"a": 5, "b": 0}


def test_fitting_finds_the_weights_behind_yes_and_no():
    assert fit(answers()) == pytest.approx(TRUE, abs=0.15)


def test_fitting_finds_the_weights_behind_choices_that_may_be_declined():
    rng, examples = random.Random(2), []
    for _ in range(3000):
        rows = [{"always": 1, "good": rng.gauss(0, 1), "bad": rng.random()} for _ in range(rng.randint(0, 4))]
        shares = softmax([*(log_odds(TRUE, row) for row in rows), 0])
        (chosen,) = rng.choices(range(len(shares)), shares)
        examples.append(Example.or_none(rows, [chosen] if chosen < len(rows) else []))
    assert fit(examples, penalty=0) == pytest.approx(TRUE, abs=0.25)


def test_fixed_weights_signs_and_the_prior_hold():
    examples = answers(500)
    fitted = fit(examples, fixed={"good": 1.0}, positive={"bad"}, start={"unseen": 3.0, "bad": 0.4})
    assert (fitted["good"], fitted["unseen"]) == (1, 3)
    assert 0 <= fitted["bad"] < 1e-9
    stiff = fit(examples, start={"good": -1.0}, penalty=lambda name: 1e6 if name == "good" else 1)
    assert stiff["good"] == pytest.approx(-1, abs=0.01)
    assert fit([], start=TRUE) == TRUE


def test_rare_features_can_be_left_out():
    examples = [Example.yes_no({"common": 1, f"word {n}": 1}, n % 3 > 0) for n in range(3000)]
    assert fit(examples, least_seen=2) == pytest.approx({"common": math.log(2)}, abs=0.01)


def test_a_file_reads_back_rounded_and_refuses_nonsense():
    text = Sample(one={"b": 1.23456, "a": 1e-9}, many={"p": {"x y": -2.0}, "q": {}}).to_toml("Hello")
    assert text.startswith("# Hello\nformat = 1\n")
    assert parse_toml(text, Sample, "w.toml") == Sample(one={"b": 1.235}, many={"p": {"x y": -2}, "q": {}})
    with pytest.raises(FactmillError, match="'x y' is inf"):
        parse_toml(text.replace("-2.0", "inf"), Sample, "w.toml")
