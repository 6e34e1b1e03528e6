"""Converting Wikidata dumps."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from factmill.engine.core import Engine
from factmill.engine.summary import Summary
from factmill.extractors.apply import extractors_key
from factmill.extractors.base import Environment
from factmill.extractors.wikidata.extractor import WikidataExtractor, WikidataSettings
from factmill.extractors.wikidata.view import UNSTATED
from factmill.model.document import digest
from factmill.pipeline.observations import survey
from factmill.pipeline.streaming import DATASET, write_bytes, write_claims
from factmill.project.command import OWN_ENGINE, command
from factmill.sources.files import Inputs, find_files
from factmill.sources.wikidata import WholeEntitiesFormat
from factmill.store.files import Location, is_local, locate, remove_tree
from factmill.store.output import is_stdout, output_format
from factmill.store.rdf_out import SYNTAXES
from factmill.store.records_out import RECORD_FORMATS


@command
def convert_wikidata(
    inputs: Inputs,
    output: Location | None = None,
    engine: Engine = OWN_ENGINE,
    settings: WikidataSettings | None = None,
) -> Summary:
    """Write dumps as RDF. `{dataset}` in the output's name gives one file for each dataset.

    `Summary.details["advice"]` lists what may make the output less than was hoped for.
    """
    # A wrong ending should not come to light only after a first pass of hours.
    format = output_format(output, [*SYNTAXES, *RECORD_FORMATS])
    extractor = WikidataExtractor(settings, Environment(base=engine.options.base))
    with _survey_folder(output) as cache:
        survey([extractor], inputs, engine, cache)
        if extractor.reads_all:
            written = [] if output is None or is_stdout(output) else [output]
            inputs = find_files(inputs, exclude=written, formats=[WholeEntitiesFormat()])
        summary = _write(inputs, extractor, output, format, engine)
    summary.details["advice"] = list(_advice(extractor, summary, engine))
    return summary


def _write(
    inputs: Inputs, extractor: WikidataExtractor, output: Location | None, format: str, engine: Engine
) -> Summary:
    if format not in ("nt", "nq") or extractor.settings.profile == "dbpedia" or DATASET in str(output):
        return write_claims(inputs, [extractor], output, engine)
    lines = partial(extractor.lines, quads=format == "nq")
    key = digest(extractors_key([extractor]), format)
    return write_bytes(inputs, lines, output, engine, kinds=extractor.accepts, key=key)


@contextmanager
def _survey_folder(output: Location | None) -> Iterator[Path | None]:
    """Hidden beside the output, and left there after a failure, for the command to resume from."""
    target = None if output is None or is_stdout(output) else locate(output)
    folder = target.with_name(f".{target.name}.survey") if target and is_local(target) else None
    yield folder
    if folder and folder.exists():
        remove_tree(folder)


def _advice(extractor: WikidataExtractor, summary: Summary, engine: Engine) -> Iterator[str]:
    given = extractor.settings
    if summary.counts.get(UNSTATED) and not given.property_types:
        yield "URLs and files of properties with no known datatype are text: pass --property-types."
    if engine.options.limit is not None and extractor.needs_taxonomy:
        yield "Subclasses were sought only within the limit: pass --taxonomy to use them all."
    if given.profile == "dbpedia" and not given.datasets and not (given.ontology and given.mapping):
        yield "The mapped datasets are complete only with both --ontology and --mapping."
