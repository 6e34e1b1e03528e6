"""What the functions of all commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from factmill.engine.core import Engine
from factmill.store.dependencies import one_command

P = ParamSpec("P")
R = TypeVar("R")


class _OwnEngine(Engine):
    def __repr__(self) -> str:
        return "<an engine of its own>"


OWN_ENGINE: Engine = _OwnEngine()
"""The default of an `engine` parameter. `command` replaces it."""


def command(function: Callable[P, R]) -> Callable[P, R]:
    """Give a call that names no engine a new one, whose workers stop when the call ends."""
    signature = inspect.signature(function)

    @wraps(function)
    @one_command()
    def called(*args: P.args, **kwargs: P.kwargs) -> R:
        bound = signature.bind(*args, **kwargs)
        if bound.arguments.get("engine") not in (None, OWN_ENGINE):
            return function(*args, **kwargs)
        bound.apply_defaults()
        with Engine() as bound.arguments["engine"]:
            return function(*bound.args, **bound.kwargs)

    return called
