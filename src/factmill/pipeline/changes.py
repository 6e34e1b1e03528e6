"""What changed since the last run: input files and facts."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from factmill.engine.documents import DocumentPass
from factmill.store.database import add_view, database
from factmill.store.facts import FACTS, FactStore
from factmill.store.run import RunFolder
from factmill.store.selection import OVERRULED

_EXAMPLES = 20
_KEY = "hash(subject, predicate, object, datatype, language, unit, scope)"
_BELIEVED = f"(in_kb OR rule <> '{OVERRULED}')"


def list_inputs(passes: Iterable[tuple[str, DocumentPass]]) -> dict[str, str]:
    """Each input file's name and the digest of its content, from each source's name and pass."""
    files = [(source, name, digest) for source, done in passes for name, digest in done.digests.items()]
    uses = Counter(name for _, name, _ in files)
    return {name if uses[name] == 1 else f"{name} ({source})": digest for source, name, digest in files}


def describe_changes(
    previous: RunFolder | None, inputs: Mapping[str, str], facts: FactStore
) -> dict[str, Any]:
    """A section of the report; empty for a first run, or if the last one's files are damaged."""
    if not previous or previous.damaged or not previous.is_intact("inputs.json"):
        return {}
    try:
        before = msgspec.json.decode((previous.path / "inputs.json").read_bytes(), type=dict[str, str])
    except msgspec.DecodeError:
        return {}
    files = {
        "added": sorted(inputs.keys() - before.keys()),
        "changed": sorted(name for name in inputs.keys() & before.keys() if inputs[name] != before[name]),
        "removed": sorted(before.keys() - inputs.keys()),
    }
    changes: dict[str, Any] = {f"files_{how}": len(names) for how, names in files.items()}
    changes["files"] = [
        {"file": name, "change": how} for how, names in files.items() for name in names[:_EXAMPLES]
    ]
    changes["facts"] = []
    with database() as db:
        add_view(db, "added", facts.files, FACTS)
        add_view(db, "removed", previous.facts.files, FACTS)
        for how, other in (("added", "removed"), ("removed", "added")):
            others = f"SELECT {_KEY} FROM {other} WHERE {_BELIEVED}"
            differing = f"FROM {how} WHERE {_BELIEVED} AND {_KEY} NOT IN ({others})"
            count = changes[f"facts_{how}"] = db.sql(f"SELECT count(*) {differing}").fetchall()[0][0]
            if count:
                rows = db.sql(f"SELECT subject, predicate, object {differing} ORDER BY ALL LIMIT {_EXAMPLES}")
                changes["facts"] += [{"change": how, **row} for row in rows.to_arrow_table().to_pylist()]
    return changes
