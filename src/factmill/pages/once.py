"""Work on a document that all its readers share."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from factmill.model.document import Document

T = TypeVar("T")


def once_a_document(compute: Callable[[Document], T]) -> Callable[[Document], T]:
    """Keeps the result with the document, and no longer. Callers share it, so none may change it."""
    name = f"{compute.__module__}.{compute.__qualname__}"

    @wraps(compute)
    def kept(document: Document) -> T:
        results: dict[str, T] = vars(document)
        if name not in results:
            results[name] = compute(document)
        return results[name]

    return kept
