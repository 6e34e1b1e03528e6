"""A wrapper's rules and their alternatives."""

from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from fastapi import APIRouter, Request
from msgspec.structs import replace
from starlette.responses import Response

from factmill.extractors.sites.wrapper import ENTITY, Rule, Site, Wrapper, parse_wrapper, wrapper_text
from factmill.extractors.tables.suggest import Suggestion
from factmill.model.claim import Fact
from factmill.model.document import digest
from factmill.model.errors import FactmillError
from factmill.model.iri import compact, expand
from factmill.pages.tables.table import Column, Grid, Table
from factmill.pipeline.config import Project
from factmill.store.files import MANIFEST
from factmill.web.editing.access import require_editor
from factmill.web.editing.drafts import Draft, own_file, saving, stored_text
from factmill.web.editing.properties import typed_property
from factmill.web.graph import Graph, Missing
from factmill.web.rendering import download, render
from factmill.web.requests import Edits, Indexed

router = APIRouter()

_LEARNED = "learned/sites.toml"
_LEARNED_OF_A_PATH = ("samples", "support", "confidence", "check", "kind", "looks", "varies")


class RuleView(NamedTuple):
    rule: Rule
    property: str
    suggestions: list[Suggestion]
    facts: list[Fact]
    """Some that it gave in the run. None once it reads something else, since the run keeps no whole pages."""


def _files(graph: Graph) -> dict[str, str]:
    graph.require_index()
    return graph.kept_files(_LEARNED, "given/wrappers/*.toml")


@router.get("/wrappers")
def wrappers(request: Request, graph: Indexed) -> Response:
    sites = [(name, site) for name, text in _files(graph).items() for site in parse_wrapper(text, name).sites]
    return render("wrappers.html", request, graph, sites=sites)


@router.api_route("/wrapper", methods=["GET", "POST"])
def wrapper(request: Request, graph: Indexed, fields: Edits, file: str, site: str) -> Response:
    is_saving, problem = "save" in fields, ""
    if is_saving:
        require_editor(request, graph)
    with saving(graph) if is_saving else nullcontext():
        draft = _draft(graph, file)
        used = shown = _site(parse_wrapper(draft.saved, file), site)
        try:
            draft.take(fields)
            whole = parse_wrapper(draft.text, file)
            before = shown = _site(whole, site)
            rules = [_edited(graph, _unlearned(rule, used), n, fields) for n, rule in enumerate(before.rules)]
            shown = replace(before, rules=rules)
            draft.text = _with_rules(draft.text, whole.sites.index(before), before, shown)
            if is_saving:
                draft.save()
        except (FactmillError, ValueError) as error:
            problem = str(error)
    if "download" in fields and not problem:
        return download(draft.name.rpartition("/")[2], draft.text)
    views = _views(graph, shown, used, was_run=not _saved_since(graph, draft))
    properties = {view.property for view in views} | {s.property for v in views for s in v.suggestions}
    labels = graph.labels_for([fact for view in views for fact in view.facts]) | graph.labels(
        [], properties - {""}
    )
    return render(
        "wrapper.html",
        request,
        graph,
        file=file,
        site=shown,
        rules=views,
        labels=labels,
        draft=draft,
        was_saved=is_saving and not problem,
        typed=fields if problem else {},
        problem=problem,
    )


def _draft(graph: Graph, file: str) -> Draft:
    """The learned wrapper is edited where it lies. Of a given one, the run has only a copy."""
    if (kept := _files(graph).get(file)) is None:
        raise Missing(f"the run has no wrapper {file}")
    assert graph.run
    name, path = file, None
    if graph.project_file and file == _LEARNED:
        path = own_file(graph.run.path, file)
    elif graph.project_file:
        project = Project.load(graph.project_file)
        names = list(dict.fromkeys(keys["wrapper"] for _, keys in project.sources() if keys.get("wrapper")))
        # The run tells the copies of files with one name apart by underscores.
        stem = Path(file).stem
        alike = [one for one in names if Path(one).stem.rstrip("_") == stem.rstrip("_")]
        if name := next(iter(alike[len(stem) - len(stem.rstrip("_")) :]), ""):
            path = own_file(project.folder, name)
    if path is None:
        return Draft(name or file, digest(graph.base, file, kept), kept)
    return Draft(name, digest(str(path)), stored_text(path), path)


def _saved_since(graph: Graph, draft: Draft) -> bool:
    """Whether the file is newer than the run, whose facts then tell nothing of it."""
    assert graph.run
    return bool(draft.path and draft.path.stat().st_mtime > (graph.run.path / MANIFEST).stat().st_mtime)


def _with_rules(text: str, number: int, before: Site, after: Site) -> str:
    """Only the rules that differ are written anew, so a person's comments on the others stay."""
    if before == after:
        return text
    file: Any = tomlkit.parse(text)
    fresh: Any = tomlkit.parse(wrapper_text(Wrapper(sites=[after])))
    for n, (old, new) in enumerate(zip(before.rules, after.rules, strict=True)):
        if old != new:
            file["site"][number]["rule"][n] = fresh["site"][0]["rule"][n]
    return tomlkit.dumps(file)


def _unlearned(rule: Rule, used: Site) -> Rule:
    """If its XPath was edited by hand: without what was learned about the one that it had."""
    for old in used.rules:
        known = [old, *(old.choosing(n) for n in range(len(old.alternative)))]
        if old.attribute == rule.attribute and all(rule.xpath != one.xpath for one in known):
            blank = Rule(attribute="", xpath=".")
            stale = (
                name
                for name in _LEARNED_OF_A_PATH
                if any(getattr(rule, name) == getattr(one, name) for one in known)
            )
            return replace(rule, **{name: getattr(blank, name) for name in stale})
    return rule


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
        iri = expand(typed_property(graph, name))
        rule = replace(rule, property=compact(iri))
        if known := graph.kb and graph.kb.properties([iri]).get(iri):
            rule = replace(rule, datatype=compact(known.datatype) or ENTITY)
    return rule


def _views(graph: Graph, site: Site, used: Site, *, was_run: bool) -> list[RuleView]:
    # An attribute's name is as good as a column's header.
    columns = [Column(n, (rule.attribute.replace("_", " "),)) for n, rule in enumerate(site.rules)]
    table = Table(Grid(0, [], 0, len(columns)), "relational", columns)
    applied = {(rule.attribute, rule.xpath, rule.clean) for rule in used.rules if was_run}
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
