"""The names that a field has for entities and the KB lacks, such as abbreviations."""

from collections import Counter
from collections.abc import Mapping

from factmill.kb.known import Known
from factmill.matching.group import Cells, split
from factmill.model.values import Resource, Text

_LEAST_ROWS = 3


def short_forms(cells: Cells, known: Mapping[int, Known]) -> dict[str, str]:
    """What a field's own short forms stand for: where it says `NES`, the KB always has one same entity."""
    rows, overall, beside = Counter[str](), Counter[str](), dict[str, Counter[str]]()
    for row, own in known.items():
        iris = [value.iri for value in own.values if isinstance(value, Resource)]
        overall.update(iris)
        for text in split(cells.texts[row]):
            if not own.match(Text(text)):
                rows[text] += 1
                beside.setdefault(text, Counter()).update(iris)
    forms = {}
    for text, counts in sorted(beside.items()):
        least = max(_LEAST_ROWS, 0.8 * rows[text])
        usual = [iri for iri, count in counts.most_common() if count >= max(least, 0.5 * overall[iri])]
        # `Full` stands beside all the organisations that each country is in, and for none of them.
        if len(usual) == 1 or (len(usual) == 2 and counts[usual[0]] > counts[usual[1]]):
            forms[text] = usual[0]
    return forms
