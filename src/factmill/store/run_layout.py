"""The names in a run folder."""

from factmill.store.files import MANIFEST

WORK = ".work"
"""Finished shards and scratch files. Deleting it costs only the time to read the inputs again."""
BUILT_KB = "kb"
TABLES = ("claims", "documents", "excerpts", "evidence", "facts", "index")
OWN_NAMES = (
    *(*TABLES, "given", "learned", MANIFEST, "inputs.json", "report.json", "report.html"),
    *("rejects.jsonl", "merges.jsonl", "disagreements.jsonl", "decisions.json", "iris.parquet"),
)
"""What a run may write or delete in its folder."""
