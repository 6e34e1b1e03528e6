"""A new entity's name and type stand or fall with the facts about it."""

import numpy as np

from factmill.fusion.arrays import Array, group_ids, maxima, sums
from factmill.fusion.voting.assessment import Assessment
from factmill.kb import roles


def with_names(seen: Assessment, confidence: Array, kept: Array, threshold: float) -> Array:
    """The values' confidences again, with each entity that the knowledge base lacks made whole.

    Nothing can judge its name and type, so they are as sure as the surest fact about it, if they were read
    that surely. If the extractor that names it doubts the name, what it says of the entity is as doubtful.
    `kept` is by row.
    """
    bucket = seen.bucket
    predicates = bucket.names("predicate")
    is_name, is_type = (
        np.isin(predicates, role)[bucket.codes("predicate")] for role in (roles.LABELS, roles.TYPES)
    )
    if not threshold or not is_name.any():
        return confidence
    subject, subjects = bucket.codes("subject"), len(bucket.numbered("subject")[1])
    new = (sums(subject, ~bucket.claimed, subjects) == 0)[subject] & ~bucket.array("node")
    read, by_row = bucket.array("confidence"), confidence[bucket.value] * kept

    reader = group_ids(subject, bucket.codes("extractor"))
    names = (sums(reader, is_name, len(reader)) > 0)[reader]
    named = np.where(names, maxima(subject, read * is_name, subjects)[subject], 1)
    by_row = np.minimum(by_row, np.where(new, named, 1))

    surest = maxima(subject, by_row * ~is_name, subjects)[subject]
    by_row = np.where(new & kept & (is_name | is_type), np.maximum(by_row, np.minimum(read, surest)), by_row)
    return np.where(bucket.values_with(kept), maxima(bucket.value, by_row, bucket.values), confidence)
