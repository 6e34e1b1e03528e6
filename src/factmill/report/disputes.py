"""Which facts stand for a dispute. The report and the workbench both count by this."""

import pyarrow as pa
import pyarrow.compute as pc

from factmill.model.claim import CONFLICT, KNOWN

ITEM = ["subject", "predicate", "scope", "language", "with_kb"]
"""Facts that agree in these columns are parts of one dispute."""


def disputes(facts: pa.RecordBatch) -> pa.Table:
    """The columns of `ITEM` and the `position`, for each fact that sources or the knowledge base dispute."""
    is_conflict = pc.equal(facts["status"], CONFLICT)
    with_kb = pc.or_(is_conflict, pc.equal(facts["status"], KNOWN))
    disputed = pc.or_(is_conflict, pc.greater(pc.list_value_length(facts["rivals"]), 0))
    columns = {name: facts[name] for name in ("subject", "predicate", "language")}
    # The knowledge base's value often has no time, while the claim against it has.
    columns |= {"scope": pc.if_else(with_kb, "", facts["scope"]), "with_kb": with_kb}
    return pa.table(columns).filter(disputed).append_column("position", pc.indices_nonzero(disputed))
