"""Saying where a SPARQL query goes wrong, in plain words."""

import re
from itertools import pairwise

import pyoxigraph as ox

from factmill.model.errors import suggest
from factmill.model.vocab import PREFIXES

_TOKEN = re.compile(
    r"""\#[^\n]*
    | (?P<quote>\"{3}|'{3}|["'])(?:\\[\s\S]|(?!(?P=quote))[^\\])*(?P=quote)(?:@[\w-]+)?
    | <[^<>\s"{}|^`]*> | [?$]\w+ | [+-]?\d*\.?\d+(?:[eE][+-]?\d+)?(?![\w:])
    | (?P<prefix>(?:\w[\w.-]*)?):(?:(?:[\w:%-]|\\.|\.+(?=[\w:%-]))*)
    | \w+ | &&|\|\||[<>!]=|\^\^|<<\(?|\)?>>|\{\||\|\} | \S""",
    re.X,
)
_PLACE = re.compile(r"error at (\d+):\d+")
_UPDATES = ("INSERT", "DELETE", "LOAD", "CLEAR", "DROP", "CREATE", "ADD", "MOVE", "COPY", "WITH")
_KEYWORDS = (
    *("SELECT", "ASK", "CONSTRUCT", "DESCRIBE", "PREFIX", "DISTINCT", "WHERE", "FILTER", "OPTIONAL", "UNION"),
    *("MINUS", "GRAPH", "BIND", "VALUES", "GROUP", "ORDER", "HAVING", "LIMIT", "OFFSET", "COUNT", "CONTAINS"),
)
_ROOM = " " * 24
"""The parser blames a place as far past the fault as its longest keyword is long."""


def is_update(query: str) -> bool:
    words = (token[0].upper() for token in _tokens(query) if token[0].isalpha())
    return next((word for word in words if word not in ("PREFIX", "BASE")), "") in _UPDATES


def uses_service(query: str) -> bool:
    return any(token[0].upper() == "SERVICE" for token in _tokens(query))


def mistake_in(query: str, error: SyntaxError) -> str:
    """`error` is the parser's own, which is repeated if no better can be said."""
    tokens, said = _tokens(query), " ".join(error.msg.split())[:300]
    declared = {b["prefix"] for a, b in pairwise(tokens) if a[0].upper() == "PREFIX"}
    for token in tokens:
        if (prefix := token["prefix"]) not in (None, "_", *PREFIXES, *declared):
            hint = near if (near := suggest(prefix, PREFIXES)).startswith("did") else ""
            advice = f"{hint} Or declare" if hint else "Declare"
            return (
                f"{_where(query, token)}: the prefix {prefix}: is unknown. {advice} it: PREFIX {prefix}: <…>"
            )
    if "variable that is unbound" in said:
        return "SELECT names a variable that is neither in GROUP BY nor inside an aggregate such as COUNT"
    if (found := _culprit(tokens)) is None:
        return said
    if found >= len(tokens):
        texts = [token[0] for token in tokens]
        unclosed = [end for start, end in ("()", "{}") if texts.count(start) > texts.count(end)]
        return f"the query ends too early: a {unclosed[0]} is missing" if unclosed else said
    return f"{_where(query, tokens[found])}: {_complaint(tokens[found][0])}"


def _tokens(query: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(query) if not token[0].startswith("#")]


def _culprit(tokens: list[re.Match[str]]) -> int | None:
    """With each token on a line of its own, the line that the parser names is the token at fault."""
    # The word that follows can never parse, so nothing is ever evaluated, or fetched.
    spread = "".join(token[0].replace("\n", " ") + _ROOM + "\n" for token in tokens) + "~end" + _ROOM
    try:
        ox.Store().query(spread, prefixes=PREFIXES)
    except SyntaxError as error:
        place = _PLACE.search(error.msg)
        return int(place[1]) - 1 if place else None
    return None


def _complaint(text: str) -> str:
    if text in ("'", '"'):
        return "this quote is never closed"
    hint = suggest(text.upper(), _KEYWORDS) if text.isalpha() and text.upper() not in _KEYWORDS else ""
    if text[0] in "?$<" or ":" in text:
        return f"{text[:80]} is not expected here; is a full stop or a semicolon missing before it?"
    return f"{text[:80]} is not expected here" + (f"; {hint}" if hint.startswith("did") else "")


def _where(query: str, token: re.Match[str]) -> str:
    line, start = query.count("\n", 0, token.start()) + 1, query.rfind("\n", 0, token.start())
    return f"line {line}, column {token.start() - start}"
