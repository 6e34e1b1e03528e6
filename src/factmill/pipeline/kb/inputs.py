"""Gathering the material of a knowledge base from each kind of input."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import PurePosixPath

import msgspec
import pyarrow.compute as pc

from factmill.engine.core import Engine
from factmill.engine.summary import Summary
from factmill.extractors.base import Environment, Extractor
from factmill.extractors.rdf import RdfExtractor
from factmill.extractors.wikidata.extractor import WikidataExtractor, WikidataSettings
from factmill.extractors.wikidata.wikibase_rdf import FOR_KB
from factmill.kb.backend import Standing
from factmill.kb.building.material import CLAIM_COLUMNS, KbSelection, Material
from factmill.kb.building.restore import restore
from factmill.kb.lists import Lists, kind_of_list
from factmill.kb.names import typed_iri
from factmill.kb.open import is_server, local_path, open_kb
from factmill.kb.sheets.graph import SheetGraph, SheetSettings
from factmill.kb.slang import most_popular
from factmill.kb.sqlite import is_kb_file
from factmill.model.claim import Claim, Evidence
from factmill.model.context import Context
from factmill.model.errors import FactmillError, UsageError
from factmill.model.iri import language_tag
from factmill.model.vocab import PREFIXES, WD
from factmill.pipeline.extraction import extract_claims
from factmill.pipeline.kb.anchors import AnchorExtractor, count_anchors
from factmill.pipeline.observations import survey
from factmill.sources.files import find_files
from factmill.sources.spreadsheets.read import is_spreadsheet
from factmill.sources.streams import plain_name
from factmill.store.files import Location, locate, write_bytes
from factmill.store.run import RunFolder, is_run
from factmill.store.selection import Selection
from factmill.store.text import read_bytes

_RDF_NAME = re.compile(r"\.(nt|nq|ttl|trig|rdf|owl|jsonld)(\.\w+)?$")


def selection_of(classes: Sequence[str], lang: Sequence[str], prefer: Sequence[str]) -> KbSelection:
    """From what a person typed: `Q515` or `dbo:Lake`, `en,it`, and `wd` or a namespace."""
    codes = [code.strip() for given in lang for code in given.split(",")]
    for code in codes:
        if not 2 <= len(language_tag(code).partition("-")[0]) <= 3:
            raise UsageError(f"{code!r} is not a language code: write one such as en or pt-br")
    namespaces = [PREFIXES.get(name.removesuffix(":"), name) for name in prefer]
    for namespace in namespaces:
        if ":" not in namespace:
            raise UsageError(
                f"--prefer {namespace}: give the start of the IRIs, or a prefix such as wd or dbr"
            )
    return KbSelection([typed_iri(name) for name in classes], list(map(language_tag, codes)), namespaces)


class Gatherer:
    def __init__(
        self,
        material: Material,
        selection: KbSelection,
        output: Location,
        engine: Engine,
        standing: Standing = Standing.GOLD,
        sheets: SheetSettings | None = None,
    ) -> None:
        self._material = material
        self._selection = selection
        self._output = None if is_server(output) else local_path(output)
        self._engine = engine
        self._standing = standing
        self._lists = Lists()
        self._sheets = SheetGraph(sheets or SheetSettings(engine.options.base))
        self._summary = Summary()

    def read_lists(self, anchors: Sequence[Location], link_counts: Sequence[Location]) -> None:
        for path in anchors:
            self._material.add_anchors(self._lists.anchors(path))
        for path in link_counts:
            self._material.add_link_counts(self._lists.link_counts(path))

    def read_slang(self, paths: Sequence[Location], share: float) -> None:
        senses = (sense for path in paths for sense in self._lists.slang(path, self._engine.options.base))
        self._material.senses += most_popular(senses, share)

    def read_inputs(self, inputs: Sequence[Location]) -> None:
        before = self._material.claims
        files = []
        for location in inputs:
            if _is_kb(location):
                self._read_kb(location)
            elif is_run(location):
                self._material.add_claims(_run_claims(RunFolder(location)), self._standing)
            elif is_spreadsheet(location) and self._standing == Standing.GOLD:
                self._read_spreadsheet(location)
            else:
                files.append(location)
        self._material.add_claims(self._sheets.claims())
        self._material.workbooks += self._sheets.workbooks
        if files:
            self._read_files(files)
        if files and self._material.claims == before:
            raise FactmillError(f"{files[0]}: {_why_no_facts(self._summary)}")

    def _read_spreadsheet(self, location: Location) -> None:
        for file in find_files([location]):
            kind = kind_of_list(file.location)
            if kind == "slang":
                self.read_slang([file.location], 1.0)
            elif kind:
                self.read_lists(*(([file.location], ()) if kind == "anchors" else ((), [file.location])))
            else:
                name = PurePosixPath(file.name).name
                self._sheets.add(name[: len(plain_name(name))], read_bytes(file.location))

    def _read_kb(self, location: Location) -> None:
        if self._standing == Standing.GOLD:
            restore(open_kb(location), self._material)
        else:
            self._material.add_claims(open_kb(location).all_facts(), self._standing)

    def _read_files(self, files: Sequence[Location]) -> None:
        cache, engine = self._material.cache, self._engine
        extractors = self._extractors()
        # A dump's subclasses take a first pass, which would be wasted on RDF.
        if dumps := [file for file in files if not _RDF_NAME.search(str(file))]:
            survey(extractors, dumps, engine, cache / "survey")
        claims, self._summary = extract_claims(
            files, extractors, cache / "claims", engine, output=self._output, fold=False
        )
        has_pages = self._summary.counts.get(f"claims.{AnchorExtractor.name}")
        batches = claims.batches([*dict(CLAIM_COLUMNS), "extractor"])
        if has_pages:
            batches = (
                batch.filter(pc.not_equal(batch["extractor"], AnchorExtractor.name)) for batch in batches
            )
        self._material.add_batches(batches, self._standing)
        if has_pages:
            count_anchors(claims, self._material, engine)

    def _extractors(self) -> list[Extractor]:
        """A dump is narrowed as it is read, so that only the wanted part of it is ever stored."""
        environment = Environment(base=self._engine.options.base, for_fusion=True)
        settings = WikidataSettings(
            datasets=FOR_KB,
            languages=tuple(self._selection.lang),
            classes=tuple(iri for iri in self._selection.classes if iri.startswith(WD + "Q")),
        )
        graphs = [RdfExtractor(None, environment), WikidataExtractor(settings, environment)]
        return [*graphs, AnchorExtractor(None, environment)] if self._standing == Standing.GOLD else graphs

    def read_endpoint(self, url: str, contact: str) -> None:
        from factmill.kb.endpoint import endpoint_claims
        from factmill.sources.http import PoliteClient
        from factmill.sources.sparql import SparqlClient

        with PoliteClient(contact, cache=self._material.cache / "replies") as http:
            classes, lang = self._selection.classes, self._selection.lang
            settings = WikidataSettings(datasets=FOR_KB, languages=tuple(lang))
            extractor = WikidataExtractor(settings, Environment(for_fusion=True))
            read_entity = partial(extractor.extract, context=Context())
            self._material.add_claims(endpoint_claims(SparqlClient(url, http), classes, lang, read_entity))

    def finish(self) -> Summary:
        """The accounts of all inputs. Rejected rows of lists join the other rejects."""
        summary = self._summary
        if self._output and (self._lists.rejects or not summary.problems):
            path = self._output.with_name(f"{self._output.name}.rejects.jsonl")
            earlier = path.read_bytes() if summary.problems else b""
            path.unlink(missing_ok=True)
            if self._lists.rejects:
                write_bytes(path, earlier + msgspec.json.Encoder().encode_lines(self._lists.rejects))
                summary.rejects_file = str(path)
        summary.add(self._lists.summary)
        summary.add(self._sheets.summary)
        summary.details["kb"] = {"warnings": self._sheets.warnings}
        return summary


def _is_kb(location: Location) -> bool:
    return is_server(location) or ((path := locate(location)).is_file() and is_kb_file(path))


def _run_claims(run: RunFolder) -> Iterator[Claim]:
    """Each fused fact, once for each source that stated it."""
    for fact in Selection(run.facts).facts():
        for said in fact.supporters or [Evidence(fact.subject, fact.object, source=run.path.name)]:
            yield Claim(
                fact.subject,
                fact.predicate,
                fact.object,
                fact.datatype,
                fact.language,
                node=fact.node,
                unit=fact.unit,
                precision=fact.precision,
                scope=fact.scope,
                graph=said.graph,
                source=said.source,
            )


def _why_no_facts(summary: Summary) -> str:
    if problem := next(iter([*summary.damaged, *summary.rejects]), None):
        return f"no facts could be read ({problem})"
    if summary.counts.get(f"claims.{AnchorExtractor.name}"):
        return "pages give only anchors: add the graph that holds their entities"
    if summary.skipped.get("not of a chosen class"):
        return "it has no entity of the chosen classes: check --class"
    return "it holds no facts: give RDF (.nt, .nq, .ttl, …), a Wikidata dump or a run folder"
