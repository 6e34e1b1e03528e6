"""A wrapper's rules and their alternatives. As with table rules, the edited file travels in the form."""

from collections.abc import Mapping
from typing import NamedTuple

from fastapi import APIRouter
from msgspec.structs import replace
from starlette.responses import Response

from factmill.extractors.sites.wrapper import ENTITY, Rule, Site, Wrapper, parse_wrapper, wrapper_text
from factmill.extractors.tables.suggest import Suggestion
from factmill.model.claim import Fact
from factmill.model.document import digest
from factmill.model.errors import FactmillError
from factmill.model.iri import compact, expand
from factmill.pages.tables.table import Column, Grid, Table
from factmill.web.graph import Graph, Missing
from factmill.web.rendering import download, render
from factmill.web.requests import Edits, Indexed

router = APIRouter()


class RuleView(NamedTuple):
    rule: Rule
    property: str
    suggestions: list[Suggestion]
    facts: list[Fact]
    """Some that it gave in the run. None once it reads something else, since the run keeps no whole pages."""


def _files(graph: Graph) -> dict[str, str]:
    graph.require_index()
    return graph.kept_files("learned/sites.toml", "given/wrappers/*.toml")


@router.get("/wrappers")
def wrappers(graph: Indexed) -> Response:
    sites = [(name, site) for name, text in _files(graph).items() for site in parse_wrapper(text, name).sites]
    return render("wrappers.html", graph, sites=sites)


@router.api_route("/wrapper", methods=["GET", "POST"])
def wrapper(graph: Indexed, fields: Edits, file: str, site: str) -> Response:
    if (stored := _files(graph).get(file)) is None:
        raise Missing(f"the run has no wrapper {file}")
    used = shown = _site(parse_wrapper(stored, file), site)
    text, problem = fields.get("rules", stored).replace("\r\n", "\n"), ""
    try:
        whole = parse_wrapper(text, file)
        before = shown = _site(whole, site)
        shown = replace(before, rules=[_edited(graph, r, n, fields) for n, r in enumerate(before.rules)])
        if shown != before:
            text = wrapper_text(replace(whole, sites=[shown if s is before else s for s in whole.sites]))
    except (FactmillError, ValueError) as error:
        problem = str(error)
    if "download" in fields and not problem:
        return download(file.rpartition("/")[2], text)
    rules = _views(graph, shown, used)
    properties = {view.property for view in rules} | {s.property for v in rules for s in v.suggestions}
    labels = graph.labels_for([fact for view in rules for fact in view.facts]) | graph.labels(
        [], properties - {""}
    )
    return render(
        "wrapper.html",
        graph,
        file=file,
        site=shown,
        rules=rules,
        labels=labels,
        text=text,
        origin=digest(file, stored),
        problem=problem,
    )


def _site(whole: Wrapper, name: str) -> Site:
    for site in whole.sites:
        if site.name == name:
            return site
    raise Missing(f"the wrapper has no site {name}")


def _edited(graph: Graph, rule: Rule, number: int, form: Mapping[str, str]) -> Rule:
    """With the property that the form gives it, or the alternative that `use` names as `rule alternative`."""
    for alternative in range(len(rule.alternative)):
        if form.get("use") == f"{number} {alternative}":
            rule = rule.choosing(alternative)
    chosen, _, clicked = form.get("choose", "").partition(" ")
    if name := (clicked if chosen == str(number) else form.get(f"property-{number}", "")).strip():
        iri = expand(name)
        rule = replace(rule, property=compact(iri))
        if known := graph.kb and graph.kb.properties([iri]).get(iri):
            rule = replace(rule, datatype=compact(known.datatype) or ENTITY)
    return rule


def _views(graph: Graph, site: Site, used: Site) -> list[RuleView]:
    # An attribute's name is as good as a column's header.
    columns = [Column(n, (rule.attribute.replace("_", " "),)) for n, rule in enumerate(site.rules)]
    table = Table(Grid(0, [], 0, len(columns)), "relational", columns)
    applied = {(rule.attribute, rule.xpath, rule.clean) for rule in used.rules}
    index = graph.require_index()
    return [
        RuleView(
            rule,
            rule.property and expand(rule.property),
            suggestions,
            index.samples(f"{site.name} {rule.attribute}")
            * ((rule.attribute, rule.xpath, rule.clean) in applied),
        )
        for rule, suggestions in zip(
            site.rules, graph.suggester.suggest(table) if columns else (), strict=True
        )
    ]
