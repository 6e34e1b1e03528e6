"""Decisions on fields that gave no claims. Only the extractors can act on those."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from factmill.matching.unmatched import adopted_properties
from factmill.model.decision import Decision
from factmill.model.lists import as_list
from factmill.pipeline.config import Project


def adopting(project: Project, decisions: Sequence[Decision]) -> Project:
    """The project, with the fields that gave no claims added to its `adopt`."""
    added = {d.field: d.property for d in decisions if d.adopt and d.property}
    if not added:
        return project
    given = project.keys.adopt
    own = given if isinstance(given, dict) else adopted_properties(tuple(as_list(given)), project.keys.base)
    return replace(project, keys=structs.replace(project.keys, adopt=own | added))
