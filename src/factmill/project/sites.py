"""Templated sites: list a page's nodes, learn a wrapper, and apply it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from factmill.engine.core import Engine
from factmill.engine.summary import Summary
from factmill.extractors.apply import extractors_key
from factmill.extractors.base import Environment
from factmill.extractors.sites.extractor import SitesExtractor, SitesSettings
from factmill.extractors.sites.learning import learn_wrapper
from factmill.extractors.sites.nodes import page_nodes
from factmill.extractors.sites.reading import PageReading
from factmill.extractors.sites.wrapper import Wrapper, save_wrapper, wrapper_text
from factmill.kb.names import typed_iri
from factmill.kb.open import GivenKb, open_kb
from factmill.model.context import Context
from factmill.model.document import Document
from factmill.model.errors import FactmillError, UsageError
from factmill.pipeline.observations import observe
from factmill.pipeline.streaming import write_claims, write_records
from factmill.project.command import OWN_ENGINE, command
from factmill.sources.files import Inputs
from factmill.store.files import Location, check_replaceable, scratch_folder
from factmill.store.output import is_stdout, open_output, output_format
from factmill.store.rdf_out import SYNTAXES
from factmill.store.records_out import RECORD_FORMATS

LIST_SEPARATOR = " | "


@command
def list_nodes(inputs: Inputs, output: Location | None = None, engine: Engine = OWN_ENGINE) -> Summary:
    """Write each page's pairs of XPath and text."""
    return write_records(
        inputs, _nodes, output, engine, kinds=["html"], key="nodes", columns=("document", "xpath", "text")
    )


def _nodes(document: Document, context: Context) -> Iterator[dict[str, str]]:
    for node in page_nodes(document):
        yield {"document": document.id, "xpath": node.xpath, "text": node.text}


@command
def learn_sites(
    inputs: Inputs,
    output: Location | None = None,
    engine: Engine = OWN_ENGINE,
    *,
    kb: GivenKb | None = None,
    force: bool = False,
    **settings: Any,
) -> tuple[Wrapper, Summary]:
    """Learn a wrapper and write it. `settings` are the extractor's, with `class_` for `class`."""
    if not (kb or settings.get("gazetteers") or settings.get("examples")):
        raise UsageError("say what to look for: --gazetteers DIR, --kb KB --class IRI, or --examples FILE")
    if settings.get("class_"):
        settings["class_"] = typed_iri(settings["class_"])
    if output and not is_stdout(output):
        if not str(output).lower().endswith(".toml"):
            raise UsageError(f"{output}: a wrapper is TOML; end its name with .toml")
        check_replaceable(output, force=force)
    extractor = _extractor(engine, kb, **settings)
    with scratch_folder() as folder:
        observed, summary = observe(inputs, extractor, engine, folder)
        wrapper = learn_wrapper([extractor.lesson(observed)])
        if not wrapper.sites:
            raise FactmillError(_why_nothing(summary, extractor))
    if output and not is_stdout(output):
        save_wrapper(wrapper, output, force=force)
    else:
        with open_output(None) as write:
            write(wrapper_text(wrapper).encode())
    return wrapper, summary


def _why_nothing(summary: Summary, extractor: SitesExtractor) -> str:
    if summary.used == 0:
        return "the inputs hold no HTML page: give the folder or crawl with the site's pages"
    if summary.used == 1:
        return (
            "a single page cannot show what is template and what is data: give two or more pages of the site"
        )
    if extractor.class_iri or extractor.gazetteers or extractor.examples:
        return f"the {summary.used:,} pages share no template, or are copies: give several pages of one site"
    return "found no template with three pages about entities that the knowledge base knows: add --class"


def describe(wrapper: Wrapper) -> Iterator[str]:
    """A line for each rule and each abstention."""
    for site in wrapper.sites:
        yield f"{site.name}: {len(site.rules)} rules, learned on {site.pages} pages"
        for rule in site.rules:
            samples = ", ".join(repr(sample[:40]) for sample in rule.samples[:2])
            yield f"  {rule.attribute}: {samples} ({rule.support} pages, confidence {rule.confidence:.2f})"
        for attribute, reason in site.abstained.items():
            yield f"  {attribute}: no rule, since {reason}"


@command
def extract_sites(
    inputs: Inputs,
    wrapper: Location,
    output: Location | None = None,
    engine: Engine = OWN_ENGINE,
    *,
    kb: GivenKb | None = None,
) -> Summary:
    """Apply a wrapper. The output's ending picks records or RDF; with a KB, RDF is linked to it."""
    format = output_format(output, [*RECORD_FORMATS, *SYNTAXES])
    extractor = _extractor(engine, kb, wrapper=wrapper)
    if format in SYNTAXES:
        return write_claims(inputs, [extractor], output, engine)
    attributes = extractor.wrapper.attributes
    return write_records(
        inputs,
        partial(_records if format == "jsonl" else _rows, extractor, attributes),
        output,
        engine,
        kinds=extractor.accepts,
        key=extractors_key([extractor]),
        columns=None if format == "jsonl" else ["document", *map(_heading, attributes)],
        summarise=lambda notes: {"sites": extractor.summarise(notes())},
    )


def _extractor(engine: Engine, kb: GivenKb | None, **settings: Any) -> SitesExtractor:
    plain: dict[str, Any] = {k: str(v) if isinstance(v, Path) else v for k, v in settings.items()}
    try:
        checked = SitesSettings(**plain)
    except ValueError as error:
        raise UsageError(str(error)) from None
    return SitesExtractor(checked, Environment(engine.options.base, open_kb(kb) if kb else None))


def _records(
    extractor: SitesExtractor, attributes: list[str], document: Document, context: Context
) -> Iterator[dict[str, Any]]:
    record = extractor.read(document, context)
    found = record.values if record else {}
    values = {
        a: [{"value": f.value, "text": f.text, "xpath": f.xpath} for f in found.get(a, ())]
        for a in attributes
    }
    yield {"document": document.id, "values": values, **_remarks(record)}


def _remarks(record: PageReading | None) -> dict[str, Any]:
    if record is None or not record.fits:
        return {"site": None}
    flags = {reading.rule.attribute: reading.doubt for reading in record.readings if reading.doubt}
    return {"site": record.site.name, "flags": flags} if flags else {"site": record.site.name}


def _rows(
    extractor: SitesExtractor, attributes: list[str], document: Document, context: Context
) -> Iterator[dict[str, str]]:
    record = extractor.read(document, context)
    found = record.values if record else {}
    cells = {_heading(a): LIST_SEPARATOR.join(each.value for each in found.get(a, ())) for a in attributes}
    yield {"document": document.id, **cells}


def _heading(attribute: str) -> str:
    return "document (attribute)" if attribute == "document" else attribute
