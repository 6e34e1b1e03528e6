"""Work on a document that all its readers share."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from factmill.model.document import Document

T = TypeVar("T")


def once_a_document(compute: Callable[[Document], T]) -> Callable[[Document], T]:
    """Makes a function answer through `Document.once`. Callers share its result, so none may change it."""

    @wraps(compute)
    def kept(document: Document) -> T:
        return document.once(compute)

    return kept
