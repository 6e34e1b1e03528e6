"""The class of a page whose subject the KB lacks, from the fields that it shares with pages on known ones."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from statistics import median

from factmill.extractors.records.file import PageTemplate
from factmill.extractors.records.page_records import NAME
from factmill.pages.records import Record

_USUAL_FROM = 0.25
_LEAST_PAGES = 2
_LEAST_FIELDS = 2
_SHARPNESS = 8
"""A class that fits a tenth worse than another is less than half as likely."""


def _columns(record: Record) -> set[str]:
    return {field.column for field in record.fields} - {NAME}


def page_template(class_iri: str, records: Sequence[Record]) -> PageTemplate | None:
    counts = Counter(column for record in records for column in _columns(record))
    least = max(_LEAST_PAGES, _USUAL_FROM * len(records))
    usual = {column: round(n / len(records), 2) for column, n in sorted(counts.items()) if n >= least}
    if not class_iri or len(usual) < _LEAST_FIELDS:
        return None
    typical = median(_likeness(_columns(record), usual) for record in records)
    return PageTemplate(class_iri=class_iri, pages=len(records), likeness=round(typical, 2), fields=usual)


def _likeness(columns: Collection[str], usual: Mapping[str, float]) -> float:
    shared = [usual[column] for column in columns if column in usual]
    if len(shared) < _LEAST_FIELDS or not sum(shared):
        return 0.0
    return math.sqrt(sum(shared) / sum(usual.values()) * len(shared) / len(columns))


def likeliest_class(record: Record, templates: Sequence[PageTemplate]) -> tuple[str, float]:
    """With its probability. It must fit about as well as the class's own pages do, and no other class."""
    columns = _columns(record)
    fits = [_likeness(columns, template.fields) for template in templates]
    if not any(fits):
        return "", 0.0
    best, template = max(zip(fits, templates, strict=True), key=lambda pair: pair[0])
    share = best**_SHARPNESS / sum(fit**_SHARPNESS for fit in fits)
    closeness = min(best / (0.85 * max(template.likeness, 0.5)), 1.0) ** 3
    return template.class_iri, share * closeness * template.pages / (template.pages + 0.5)
