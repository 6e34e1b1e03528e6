"""Why each fact was kept, in a few words. The reason for a winner is found by taking away what helped it."""

from dataclasses import replace
from enum import Enum

import numpy as np
import pyarrow as pa

from factmill.fusion.arrays import Array, firsts, group_ids, maxima, sums
from factmill.fusion.voting.assessment import Assessment
from factmill.fusion.voting.decide import CONFLICT, UPDATE, Outcome
from factmill.fusion.voting.functions import TRUTH
from factmill.fusion.voting.weighing import weigh_votes, winners
from factmill.store.selection import OVERRULED


class Reason(Enum):
    NODE = "part of a row, statement or other node, which is never voted on"
    KB_WINS = "the knowledge base has it, and wins"
    KB = "the knowledge base has it"
    OVERRULED = "it contradicts the knowledge base, which wins"
    FUNCTION = "the function gives its own"
    UPDATE = "dated later than the knowledge base's value"
    SEVERAL = "one of several values, stated by {sources} of {speakers} sources"
    COMPANION = "stated together with the likeliest value"
    ALONE = "only one source speaks of it"
    AGREED = "{sources} of {speakers} sources agree"
    WILD = "a rival with more support is too far from the other numbers"
    TIE = "a tie, settled by the values alone"
    LATEST = "its source's latest value"
    ONE_SOURCE = "the value that its one source states most surely or most often"
    MOST = "stated by {sources} of {speakers} sources, more than any rival"
    REVISED = "stated by {sources} of {speakers} sources; some of its rivals were revised later"
    NEAR = "stated by {sources} of {speakers} sources, and backed by the values near it"
    COPIES = "stated by {sources} of {speakers} sources; those of its rivals copy each other"
    DIVIDED = "stated by {sources} of {speakers} sources; those of its rivals contradict themselves"
    TRUSTED = "stated by {sources} of {speakers} sources, which are more trusted or surer than its rivals'"


def explain_facts(outcome: Outcome, value: Array, sources: Array, rivalled: Array) -> tuple[Array, pa.Array]:
    """For facts with these values and numbers of sources: the name of what decided each, and the reason."""
    seen, item = outcome.seen, outcome.seen.bucket.value_item[value]
    speakers = np.maximum(seen.bucket.item_sources[item], sources)
    true, status = outcome.overrule.true[value], outcome.status[value]
    overruled = (status == CONFLICT) & (outcome.overrule.false[value] | ~seen.elected[value])
    by_function = np.isin(item, list(outcome.choices)) & ~true & ~outcome.overrule.false[value]
    cases = {
        Reason.NODE: seen.rules.node[item],
        Reason.KB_WINS: true & rivalled,
        Reason.KB: true,
        Reason.FUNCTION: by_function,
        Reason.OVERRULED: overruled,
        Reason.UPDATE: (status == UPDATE) & ~rivalled,
        Reason.SEVERAL: seen.several[item] & (speakers > 1),
        Reason.COMPANION: ~seen.elected[value],
        Reason.ALONE: ~rivalled & (speakers < 2),
        Reason.AGREED: ~rivalled,
    } | {reason: mask[value] for reason, mask in _causes(seen).items()}
    reasons = [*cases, Reason.TRUSTED]
    reason = np.select(list(cases.values()), range(len(cases)), len(cases))
    kind = group_ids(reason, sources, speakers, np.where(by_function, item, -1))
    texts = [
        outcome.choices[item[n]].reason
        if reasons[reason[n]] is Reason.FUNCTION
        else str(reasons[reason[n]].value).format(sources=sources[n], speakers=speakers[n])
        for n in firsts(kind).tolist()
    ]
    rule = np.where(seen.weighed[item], TRUTH, "PassItOn").astype(object)
    rule[overruled | (true & ~seen.several[item])] = OVERRULED
    rule[by_function] = [outcome.choices[number].function for number in item[by_function].tolist()]
    return rule, pa.array(texts, pa.string()).take(kind)


def _causes(seen: Assessment) -> dict[Reason, Array]:
    """Masks of the values that won for each reason. The first that fits is the one to give."""
    contested, scores = seen.contested, seen.scores
    item, items, size = contested.value_item, len(contested.item), len(contested.value)
    won = winners(contested, scores.score)

    near_winner = contested.backing(np.isin(np.arange(size), won)) > 0

    def alone_at_top(amounts: Array) -> Array:
        top = (amounts >= maxima(item, amounts, items)[item] - 1e-5) & ~near_winner
        return np.asarray(top[won] & (sums(item, top, items) == 1))

    def loses_with(**changes: Array) -> Array:
        if all(np.array_equal(getattr(contested, name), new) for name, new in changes.items()):
            return np.zeros(items, bool)
        return np.asarray(
            winners(contested, weigh_votes(replace(contested, **changes), seen.weights).score) != won
        )

    votes, whole = sums(contested.vote_value, None, size), np.ones(len(contested.row))
    outdated = sums(contested.vote_item, contested.outdated, items) > 0
    undivided = loses_with(share=whole)
    by_item = {
        Reason.WILD: maxima(item, votes * scores.wild.barred, items) >= votes[won],
        Reason.TIE: ~alone_at_top(scores.score),
        Reason.LATEST: contested.lone
        & outdated
        & (sums(contested.vote_value, contested.outdated, size) == 0)[won],
        Reason.ONE_SOURCE: contested.lone,
        Reason.MOST: alone_at_top(votes),
        Reason.REVISED: undivided & outdated,
        Reason.NEAR: alone_at_top(contested.pooled(votes)) | loses_with(nearness=0 * contested.nearness),
        Reason.COPIES: loses_with(independence=whole),
        Reason.DIVIDED: undivided,
    }
    causes = {reason: np.zeros(seen.bucket.values, bool) for reason in by_item}
    for reason, mask in by_item.items():
        causes[reason][contested.value[won[mask]]] = True
    return causes
