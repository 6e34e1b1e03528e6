"""Finding names like a given one without comparing it with them all.

Only names that share one of its two rarest words are compared. A word that no name holds is first
replaced by the known words a typo away. One typo leaves an end of a word intact, so words are filed under
both their ends.
"""

from collections.abc import Collection, Iterable, Mapping

from factmill.kb.backend import CachedTable, Postings
from factmill.kb.records import Match, Name

_SHORTEST = 4
"""A shorter word is a typo away from too many others."""
_CORRECTIONS = 5
_INEXACT = 0.98
"""The best score of a name with another key, such as the same words in another order."""


def word_ends(word: str, length: int | None = None) -> tuple[str, ...]:
    """The keys under which a word is filed, or under which its neighbours of `length` letters would be."""
    length = length or len(word)
    if length < _SHORTEST or word.isdigit():
        return ()
    end = min(4, (length - 1) // 2)
    return f"{word[:end]}>{length}", f"{word[-end:]}<{length}"


def similar_keys(
    keys: Collection[str],
    index: CachedTable[Postings],
    spellings: CachedTable[str],
    limit: int,
    cutoff: float,
) -> dict[str, list[tuple[str, float]]]:
    """For each name key, itself and the indexed keys most like it, with their similarity."""
    split = {key: key.split(" ") for key in keys}
    postings = index.get(word for words in split.values() for word in words)
    # A name of one word has no other to be found by, so its neighbours count even if it is known.
    doubtful = {word for words in split.values() for word in words if word not in postings or len(words) == 1}
    corrections = _corrections(doubtful, spellings)
    postings |= index.get(word for words in corrections.values() for word in words)
    similar = {}
    for key, words in split.items():
        known = sorted({w for w in words if w in postings}, key=lambda w: (postings[w].count, w))
        guessed = [c for w in words if w not in known or len(words) == 1 for c in corrections[w]]
        block = "\n".join(postings[word].keys for word in known[:2] + guessed).split("\n")
        similar[key] = [(key, 1.0), *_closest(key, list(dict.fromkeys(block)), limit, cutoff)]
    return similar


def _corrections(words: Collection[str], spellings: CachedTable[str]) -> dict[str, list[str]]:
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    ends = {w: [end for n in range(len(w) - 1, len(w) + 2) if n for end in word_ends(w, n)] for w in words}
    filed = spellings.get(end for word in words for end in ends[word])
    corrections = {}
    for word in words:
        near = dict.fromkeys(" ".join(filed[end] for end in ends[word] if end in filed).split())
        typos = 1 if len(word) < 8 else 2
        found = extract(word, list(near), scorer=OSA.distance, score_cutoff=typos, limit=_CORRECTIONS)
        corrections[word] = [other for other, _, _ in found if other != word]
    return corrections


def _closest(key: str, block: list[str], limit: int, cutoff: float) -> list[tuple[str, float]]:
    from rapidfuzz import fuzz
    from rapidfuzz.process import extract

    scores: dict[str, float] = {}
    for scorer in (fuzz.ratio, fuzz.token_sort_ratio) if " " in key else (fuzz.ratio,):
        for other, score, _ in extract(key, block, scorer=scorer, score_cutoff=cutoff * 100, limit=limit + 1):
            scores[other] = max(scores.get(other, 0.0), min(score / 100, _INEXACT))
    scores.pop(key, None)
    return list(scores.items())


def matches(
    scored: Iterable[tuple[str, float]], entries: Mapping[str, Name], limit: int | None
) -> list[Match]:
    """The entities of scored name keys, each once under its best name, by score and then popularity."""
    best: dict[str, Match] = {}
    for key, score in sorted(scored, key=lambda pair: -pair[1]):
        candidates = entries[key].candidates if key in entries else ()
        for found in candidates if score == 1 else candidates[:limit]:
            if found.iri not in best:
                name = next(iter(found.spellings))
                best[found.iri] = Match(found.iri, name, score, found.popularity, found.kind)
    ranked = sorted(best.values(), key=lambda match: (-match.score, -match.popularity, match.iri))
    return [match for rank, match in enumerate(ranked) if limit is None or rank < limit or match.score == 1]
