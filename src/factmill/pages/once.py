"""Work on a document that all its readers share."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar, get_type_hints

from factmill.model.document import Document
from factmill.model.stopwatch import shard_time

T = TypeVar("T")


def once_a_document(compute: Callable[[Document], T]) -> Callable[[Document], T]:
    """Makes a function answer through `Document.once`. Callers share its result, so none may change it."""

    @wraps(compute)
    def kept(document: Document) -> T:
        return document.once(compute)

    return kept


def once_a_run(compute: Callable[[Document], T]) -> Callable[[Document], T]:
    """The same through `Document.carried`, for a result that is costly and holds no node of the tree."""
    name = f"{compute.__module__}.{compute.__qualname__}"
    kind: type[T] = get_type_hints(compute)["return"]

    @wraps(compute)
    def kept(document: Document) -> T:
        with shard_time.during("finding text, tables and records"):
            return document.carried(name, kind, compute)

    return kept
