"""A fusion policy: which function settles which property, and the metrics and trust that it may use.

Names here are full IRIs. `policy_file` reads and writes TOML, and `sieve` reads and writes Sieve XML.
"""

from functools import cached_property
from typing import Literal

from msgspec import Struct, field

Parameter = str | int | float
Cardinality = Literal["auto", "one", "many"]
KbRole = Literal["wins", "votes"]


class Metric(Struct, frozen=True):
    """A score from 0 to 1 for each claim, computed from indicators such as the date of its graph."""

    function: str
    """A scoring function, or with `parts` the function that combines them."""
    params: dict[str, Parameter] = {}
    inputs: list[str] = []
    """Paths to the indicators, as written: `?GRAPH/ldif:lastUpdate`."""
    parts: list[str] = []
    """The names of the metrics that an aggregate combines."""


class PolicyRule(Struct, frozen=True):
    """How one property is fused."""

    function: str = "Truth"
    property: str = ""
    """Empty in a policy's default rule."""
    classes: list[str] = []
    """The rule holds for subjects of any of these; for all subjects if there are none."""
    metric: str = ""
    """A key of `Policy.metrics`."""
    values: Cardinality = "auto"
    """How many true values a subject has. `auto` leaves it to the function, the ontology and the data."""
    tolerance: str = ""
    """Values this close agree, written as `5%` or `10min`."""
    support: float | None = None
    """Of several true values, the backing that each needs to be kept."""
    trust: dict[str, float] = {}
    """The chance that a source is right about this property. Others' trust is estimated from agreement."""
    kb: KbRole | None = None
    """Overrides `Policy.kb`."""
    params: dict[str, Parameter] = {}
    """For plug-in functions."""


class Policy(Struct, frozen=True, dict=True):
    rules: list[PolicyRule] = []
    """The first that fits a subject and property is used, else `default`."""
    default: PolicyRule = field(default_factory=PolicyRule)
    metrics: dict[str, Metric] = {}
    prefixes: dict[str, str] = {}
    equivalent: dict[str, str] = {}
    """Properties to read as another, in claims and gold alike."""
    trust: dict[str, float] = {}
    """The chance that a source is right, where a rule does not say."""
    kb: KbRole = "wins"
    """Whether the knowledge base's value always stands, or counts as one more source."""
    by_graph: bool = False
    """Sieve's reading of the data: each graph votes, all values of a subject and property compete, even
    those of one graph, none is set aside as wild, and the chosen ones stay in their graphs."""

    @cached_property
    def _trust_by_property(self) -> dict[str, dict[str, float]]:
        return {rule.property: rule.trust for rule in reversed(self.rules) if rule.trust}

    def trust_in(self, source: str, predicate: str) -> float | None:
        """The trust that the policy gives, if it gives one."""
        return self._trust_by_property.get(predicate, {}).get(source, self.trust.get(source))
