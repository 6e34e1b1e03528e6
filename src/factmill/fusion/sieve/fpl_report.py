"""SieveFPL's report, in the original's format, with lines added for the true mean and for held-out gold."""

from collections.abc import Iterator, Mapping, Sequence

from factmill.fusion.metrics.names import shorten
from factmill.fusion.sieve.fpl import Contest
from factmill.fusion.sieve.fpl_spec import MAX_CORRECT, MIN_ERROR, Spec
from factmill.fusion.sieve.writer import function_text
from factmill.pages.wiki_links import wikipedia_edition

_ESCAPES = str.maketrans({"\t": "\\t", "\n": "\\n", "\r": "\\r"})


def report_text(spec: Spec, contests: Sequence[Contest], now: str) -> str:
    threshold = f"Error threshold: {spec.threshold!r}"
    if spec.method == MIN_ERROR:
        threshold = f"Correct values are counted with the default error threshold, {spec.threshold!r}"
    head = [
        f"Gold standard: {spec.gold.written}",
        f"Final Sieve specification: {spec.sieve_file.written}",
        f"Selection method: {spec.method}",
        threshold,
        *([f"Now: {now}"] if now else []),
    ]
    blocks = [["== FUSION POLICY LEARNING REPORT =="], head]
    for contest in contests:
        blocks += _blocks(contest, spec)
    return "\n\n".join("\n".join(lines) for lines in blocks) + "\n"


def _blocks(contest: Contest, spec: Spec) -> Iterator[list[str]]:
    prefixes, rule = spec.policy.prefixes, contest.pool[0]
    name = shorten(rule.property, prefixes)
    several = any(pool[0].classes != rule.classes for pool in spec.pools)
    yield [
        f"*** Learning an optimal fusion function for {name} property ***",
        *([f"Class: {' '.join(shorten(iri, prefixes) for iri in rule.classes)}"] if several else []),
        f"Number of gold standard values = {sum(map(len, contest.gold.values()))}",
        f"According to the gold standard, {name} is {'NUMERIC' if contest.numeric else 'NOMINAL'}",
    ]
    yield [
        "Pool of fusion functions:",
        *(f"{n} : {function_text(r, prefixes)}" for n, r in enumerate(contest.pool)),
    ]
    if not contest.judged:
        yield ["No gold value judges this property, so its first function is kept"]
    else:
        yield ["Errors per fusion function (functions identified by int ID):", *_errors(contest)]
        yield [
            *_best(contest),
            f"Correct when chosen on the other half : {contest.held_out()} of {len(contest.judged)}",
        ]
    if spec.matrix:
        yield ["Value matrix:", *(_row(contest, subject) for subject in contest.subjects)]


def _errors(contest: Contest) -> Iterator[str]:
    for n, mark in enumerate(contest.marks):
        if contest.numeric:
            yield f"{n}, mean absolute error : {mark.reported_error!r}, count : {float(mark.size)}"
            yield f"{n}, true mean error : {mark.mean_error!r}"
            yield f"{n}, number of {round(100 * contest.threshold, 10)!r}% correct values : {mark.correct}"
        else:
            wrong = 100 - 100 * mark.correct / mark.size
            yield f"{n} : {mark.correct} out of {mark.size}, relative error: {wrong!r}"


def _best(contest: Contest) -> list[str]:
    marks = contest.marks
    closest, surest = contest.best(marks, MIN_ERROR), contest.best(marks, MAX_CORRECT)
    if not contest.numeric:
        tied = [(n, mark) for n, mark in enumerate(marks) if mark.correct == marks[surest].correct]
        return ["Best fusion function:", *(f"{n} : {mark.correct} out of {mark.size}" for n, mark in tied)]
    error, size, most = 100 * marks[closest].reported_error, float(marks[0].size), marks[surest].correct
    return [
        f"MinAbsError: best fusion function ID, error %, count: {closest}, {error!r}, {size}",
        f"MaxCorrectValues: best fusion function ID, number of correct values : {surest}, {most}",
    ]


def _row(contest: Contest, subject: str) -> str:
    gold = dict.fromkeys(contest.gold.get(subject, ()), "gold")
    return "\t".join([subject, *(_cell(fused.get(subject, {})) for fused in contest.fused), _cell(gold)])


def _cell(values: Mapping[str, str]) -> str:
    return (
        " | ".join(f"{text.translate(_ESCAPES)} ({_source(graph)})" for text, graph in values.items())
        or "null"
    )


def _source(graph: str) -> str:
    edition = wikipedia_edition(graph)
    return edition if edition else graph.removeprefix("urn:factmill:")
