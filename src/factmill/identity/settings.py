"""The `[identity]` section of a project."""

from typing import Annotated

from msgspec import Meta, Struct

from factmill.kb.clusters import MAX_CLUSTER
from factmill.model.iri import expand
from factmill.model.vocab import OWL

KEY_CLASS = OWL + "InverseFunctionalProperty"
"""A property that the claims or the KB put in this class is a key."""


class IdentitySettings(Struct, forbid_unknown_fields=True, kw_only=True):
    keys: list[str] = []
    """Properties whose value identifies a subject, besides those declared inverse functional."""
    links: list[str] = []
    """RDF files of owl:sameAs and owl:differentFrom statements."""
    same: list[list[str]] = []
    """Groups of subjects to merge whatever the evidence says."""
    different: list[list[str]] = []
    """Groups of subjects to keep apart whatever the evidence says."""
    prefer: list[str] = []
    """The sources whose IRIs survive a merge, best first."""
    match: bool = True
    """Whether to merge by similarity and by role."""
    threshold: Annotated[float, Meta(ge=0.5, le=1)] = 0.9
    """The probability above which similar subjects are merged."""
    corroborate: bool = True
    """Merge by similarity only if two properties speak for it and no identifying one against."""
    max_cluster: Annotated[int, Meta(ge=1)] = MAX_CLUSTER
    """The most subjects in a cluster, beyond one for each further source."""

    def __post_init__(self) -> None:
        self.keys = [expand(name) for name in self.keys]
        self.same = _groups("same", self.same)
        self.different = _groups("different", self.different)


def _groups(setting: str, groups: list[list[str]]) -> list[list[str]]:
    if any(len(set(group)) < 2 for group in groups):
        raise ValueError(f'each group in {setting} needs two subjects or more: {setting} = [["…", "…"]]')
    return [[expand(name) for name in group] for group in groups]
