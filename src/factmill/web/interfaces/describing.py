"""Routes that take the same fields by GET and by POST, and say so in the OpenAPI description."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from fastapi import APIRouter
from starlette.responses import Response

F = TypeVar("F", bound=Callable[..., Any])

EXAMPLE_NAME = "Marlowe Quay"
"""The API page puts a name from the knowledge base in its place."""


class FormField(NamedTuple):
    name: str
    description: str
    example: str = ""
    required: bool = False


def replies(*media_types: str) -> dict[int | str, dict[str, Any]]:
    return {
        200: {"description": "The answer", "content": {kind: {} for kind in media_types}},
        "default": {"description": "What went wrong, in one line", "content": {"text/plain": {}}},
    }


def text_body(example: str) -> dict[str, Any]:
    return {"schema": {"type": "string"}, "example": example}


def form_route(
    router: APIRouter,
    path: str,
    fields: Sequence[FormField],
    gives: Sequence[str] = ("application/json",),
    bodies: Mapping[str, Any] | None = None,
) -> Callable[[F], F]:
    """`bodies` are what a POST may hold in place of a form, by media type."""
    schemas = {
        f.name: {"type": "string", "description": f.description, "examples": [f.example]} for f in fields
    }
    parameters = [
        {"name": f.name, "in": "query", "required": f.required, "schema": schemas[f.name]} for f in fields
    ]
    form = {"type": "object", "properties": schemas, "required": [f.name for f in fields if f.required]}
    content = {"application/x-www-form-urlencoded": {"schema": form}, **(bodies or {})}
    described: dict[str, dict[str, Any]] = {
        "GET": {"parameters": parameters},
        "POST": {"requestBody": {"content": content}},
    }

    def register(function: F) -> F:
        for method, extra in described.items():
            router.add_api_route(
                path,
                function,
                methods=[method],
                response_model=None,
                response_class=Response,
                responses=replies(*gives),
                openapi_extra=extra,
            )
        return function

    return register
