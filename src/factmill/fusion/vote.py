"""What a fusion function is given and what it answers. Plug-ins use the same types as built-in ones."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec import Struct

from factmill.fusion.policy.model import PolicyRule
from factmill.model import values
from factmill.model.claim import Claim


class Vote(Struct, gc=False):
    """One claim about the subject and property being fused."""

    claim: Claim
    score: float = 0.0
    """By the rule's metric."""
    trust: float = 1.0
    """The chance that its source is right about this property."""
    belief: float = 0.0
    """The chance that its value is true, given all the votes."""
    weight: float = 1.0
    """Below 1 where versions of a document that cannot be ordered share a vote."""
    voter: str = ""
    """Whose vote it is: one voter counts once for a value. Its graph, if not given."""
    key: str = ""
    """Equal for all spellings of one value."""

    def __post_init__(self) -> None:
        self.voter = self.voter or self.claim.graph
        self.key = self.key or values.key(self.value)

    @property
    def value(self) -> values.Value:
        return values.value_of(self.claim)


class Decision(NamedTuple):
    votes: Sequence[Vote]
    """The votes whose values are kept, or from which `computed` was made. None means no fact."""
    reason: str
    """In a few words, for `factmill explain`."""
    computed: values.Term | None = None
    """A value that no source need have stated, such as a mean."""


class FusionFunction(NamedTuple):
    name: str
    choose: Callable[[Sequence[Vote], PolicyRule], Decision]
    """Is given two or more votes, in the order in which ties are broken."""
    needs_metric: bool = False
    single: bool = True
    """It picks or computes one value, so a rule that names it says that the property has just one."""
