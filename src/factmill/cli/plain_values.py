"""Typer checks every value with Pydantic, whose import is a third of a command's start.

Most values are text, or absent, and need no check. Any that is not plainly right is still left to Typer.
"""

from collections.abc import Callable
from enum import EnumType
from functools import partial
from typing import Any

import typer.core

_UNSURE = object()
_HOOK = "build_runtime_param"


def spare_plain_values() -> None:
    """For the whole process. A Typer that checks values in another way is left as it is."""
    if build := getattr(typer.core, _HOOK, None):
        setattr(typer.core, _HOOK, partial(_PlainFirst, build))


class _PlainFirst:
    """Stands in for Typer's check of one parameter, and builds that only when it is needed."""

    def __init__(self, build: Callable[..., Any], *described: Any, **named: Any) -> None:
        self._check = partial(build, *described, **named)
        self._descriptor = described[0] if described else None

    def coerce(self, value: Any, *more: Any, **named: Any) -> Any:
        plain = _plain(self._descriptor, value)
        return self._check().coerce(value, *more, **named) if plain is _UNSURE else plain

    def __getattr__(self, name: str) -> Any:
        return getattr(self._check(), name)


def _plain(descriptor: Any, value: Any) -> Any:
    kind = getattr(descriptor, "validation_annotation", None)
    if value is None or (kind is str and _is_text(value)):
        return value
    if kind == list[str] and isinstance(value, list | tuple) and all(map(_is_text, value)):
        return list(value)
    if isinstance(kind, EnumType) and isinstance(value, str):
        return {member.value: member for member in list[Any](kind)}.get(value, _UNSURE)
    if kind is int and _is_text(value) and value.isascii() and value.isdigit() and len(value) < 10:
        limits = getattr(descriptor, "parameter_info", None)
        if limits and limits.max is None and int(value) >= (limits.min or 0):
            return int(value)
    return _UNSURE


def _is_text(value: Any) -> bool:
    return type(value) is str and value.isprintable()
