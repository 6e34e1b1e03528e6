"""Choosing a column's clean-up: the one that gives the expected values, or values most like the known."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from statistics import fmean, median

from factmill.extractors.sites.cleanup import CONJUNCTIONS, Cleanup, around, clean, proposals, trim
from factmill.extractors.sites.columns import NodeColumn
from factmill.extractors.sites.likeness import LikenessJudge
from factmill.extractors.sites.pages import GLANCE
from factmill.extractors.sites.search import Search
from factmill.model.values import Text

CUT_MARGIN = 0.3
"""How much more like the gazetteer a cut must make the values."""

_proposals = lru_cache(maxsize=1 << 12)(proposals)


def best_cleanup(search: Search, column: NodeColumn) -> Cleanup:
    texts = tuple(dict.fromkeys(node.text for nodes in column.cells.values() for node in nodes[:3]))
    options = _proposals(texts[: 3 * GLANCE], search.seed.gazetteer.kind)
    if search.seed.expected:
        options = _most_agreeing(search, column, options)
    if len(options) == 1:
        return options[0]
    splits = (option for option in options if option.split and _is_list(search.judge, option, texts))
    cuts = [option for option in options if not option.split] or options
    return next(splits, None) or max(cuts, key=lambda cut: _fit(search.judge, cut, texts[:GLANCE], cuts[0]))


def _most_agreeing(search: Search, column: NodeColumn, proposed: list[Cleanup]) -> list[Cleanup]:
    options = [*proposed, *_around_examples(search, column)] if search.seed.exact else proposed
    fits = {option: search.agreement(column, option) for option in options}
    if not (best := max(fits.values())):
        return proposed
    first, *rest = (option for option, fit in fits.items() if fit == best)
    # Known values that need no cut ask for none, though other pages may have a list in that place.
    is_settled = search.seed.exact or search.seed.must_agree
    return [first, *(option for option in rest if option.split or not is_settled)]


def _around_examples(search: Search, column: NodeColumn) -> list[Cleanup]:
    return [
        cut
        for number, wanted in islice(search.seed.expected.items(), 5)
        for node, value in zip(column.cells.get(number, ())[:1], wanted, strict=False)
        if isinstance(value, Text)
        for cut in around(node.text, trim(value.text))
    ]


def _fit(judge: LikenessJudge, option: Cleanup, texts: Sequence[str], gentlest: Cleanup) -> float:
    judged = [judge(found[0]) if (found := clean(option, text)) else None for text in texts]
    likeness = fmean(each.overall if each else -5.0 for each in judged)
    if option.find or option == gentlest:
        return likeness + 0.01 * bool(option.find)
    known = fmean(bool(each and each.known) for each in judged)
    return likeness - CUT_MARGIN - 0.05 * len(option.after) if known >= _hits_needed(option) else -math.inf


def _hits_needed(cut: Cleanup) -> float:
    """A comma or a word is more often part of a value, such as an address, than the end of one."""
    separators = (*cut.after, *cut.before)
    if ", " in separators:
        return 0.95 if cut.after and cut.before else 0.5
    return 0.3 if any(separator.strip().isalpha() for separator in separators) else 0.0


def _is_list(judge: LikenessJudge, option: Cleanup, texts: Sequence[str]) -> bool:
    """Whether the parts between the separators are known values, or each like the values that stand alone."""
    if not judge.gazetteer.values:
        return False
    parted = [clean(option, text) for text in texts]
    alone = [parts[0] for parts in parted if len(parts) == 1]
    firsts = [parts[0] for parts in parted if len(parts) > 1]
    later = [part for parts in parted for part in parts[1:4]]
    if later and fmean(judge(part).known for part in later) >= 0.6:
        return any(judge(part).known for part in firsts)
    if option.split in CONJUNCTIONS or len(alone) < 2 or len(set(later)) < 2:
        return False
    usual_length, usual_shape = median(map(len, alone)), fmean(judge(text).shape for text in alone)
    return (
        all(0.65 < median(map(len, parts)) / usual_length < 1.5 for parts in (firsts, later))
        and fmean(judge(part).shape for part in later) > usual_shape - 0.5
        and fmean(option.split in text for text in judge.gazetteer.examples) <= 0.02
    )
