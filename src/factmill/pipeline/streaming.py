"""Commands with `-o`: workers serialise, and the parts are joined in input order."""

import secrets
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from factmill.engine.core import Engine
from factmill.engine.documents import DocumentPass, write_rejects
from factmill.engine.shard import Write
from factmill.engine.summary import Summary
from factmill.extractors.apply import claims_of, extractors_key
from factmill.extractors.base import Extractor
from factmill.model.claim import Claim
from factmill.model.context import Context
from factmill.model.document import Document, digest
from factmill.model.mentions import as_nif
from factmill.sources.files import Inputs, find_files
from factmill.store.files import Location, locate, remove_file, remove_tree, replacing, scratch_folder
from factmill.store.lock import locked
from factmill.store.output import Layout, check_not_input, is_stdout, open_output, output_format
from factmill.store.rdf_out import SYNTAXES
from factmill.store.records_out import (
    CLAIM_COLUMNS,
    RECORD_FORMATS,
    claim_record,
    records_layout,
    serialise_records,
)

DATASET = "{dataset}"
"""In an output's name, this asks for one file for each dataset."""
_PART = "documents in dataset."
_COPY_BYTES = 1 << 20
"""More than an output's buffer, which would be one more copy."""

Serialiser = Callable[[Document, Context], bytes | Mapping[str, bytes]]
Summariser = Callable[[Callable[[], Iterator[dict[str, Any]]]], dict[str, Any]]


@dataclass
class _PartsJob:
    work: Serialiser
    kinds: Collection[str]
    key: str

    @contextmanager
    def open(self, stem: Path) -> Iterator[Write]:
        with ExitStack() as stack:
            parts: dict[str, IO[bytes]] = {}

            def write(document: Document, output: bytes | Mapping[str, bytes], context: Context) -> None:
                for dataset, data in ({"": output} if isinstance(output, bytes) else output).items():
                    if dataset not in parts:
                        parts[dataset] = stack.enter_context(replacing(_part(stem, dataset)))
                    parts[dataset].write(data)
                    if dataset:
                        context.count(_PART + dataset)

            yield write


def _part(stem: Path, dataset: str) -> Path:
    return stem.with_name(f"{stem.name}.{dataset}.part")


def write_bytes(
    inputs: Inputs,
    function: Serialiser,
    output: Location | None,
    engine: Engine,
    *,
    kinds: Collection[str],
    key: str | None = None,
    layout: Layout | None = None,
    summarise: Summariser | None = None,
) -> Summary:
    """Write what `function` makes of each document. It may return bytes for each dataset; see `DATASET`.

    An interrupted command resumes if it is given the same `key`, which must cover all that the output
    depends on besides the documents. `summarise` gets the notes and returns `Summary.details`.
    """
    target = None if output is None or is_stdout(output) else locate(output)
    files = find_files(inputs, exclude=[target] if target else [])
    check_not_input(output, (file.location for file in files))
    job = _PartsJob(function, kinds, secrets.token_hex() if key is None else key)
    with _parts_folder(target) as folder, ExitStack() as stack:
        done = DocumentPass(job, files, folder, engine)
        split = target is not None and DATASET in target.name
        writers = {} if split else {"": stack.enter_context(open_output(target, layout))}
        for stem in done.stems("reading", ordered=True):
            for dataset in [n.removeprefix(_PART) for n in done.summary.counts if n.startswith(_PART)]:
                if target and dataset not in writers:
                    named = target.with_name(target.name.replace(DATASET, dataset))
                    writers[dataset] = stack.enter_context(open_output(named, layout))
            for dataset, write in writers.items():
                _copy(_part(stem, dataset), write, keep=target is not None)
        if summarise:
            done.summary.details = summarise(done.notes)
        stack.close()
        if target:
            save_rejects(done, target)
    return done.summary


def save_rejects(done: DocumentPass, target: Path) -> None:
    """Write the rejects beside an output, or remove those of an earlier command if there are none."""
    path = target.with_name(f"{target.name}.rejects.jsonl".replace(DATASET, "all"))
    if done.summary.problems:
        write_rejects([done], path)
        done.summary.rejects_file = str(path)
    else:
        remove_file(path)


def _copy(part: Path, write: Callable[[bytes], None], *, keep: bool) -> None:
    if part.exists():
        with part.open("rb") as stream:
            while chunk := stream.read(_COPY_BYTES):
                write(chunk)
        if not keep:
            remove_file(part)


@contextmanager
def _parts_folder(target: Path | None) -> Iterator[Path]:
    """Hidden beside the output. It outlives a failure if it holds finished parts."""
    if target is None:
        with scratch_folder() as temporary:
            yield temporary
        return
    folder = target.with_name(f".{target.name}.parts")
    with locked(folder / "lock", target):
        try:
            yield folder
        except BaseException:
            with suppress(OSError):
                if not any(folder.rglob("*.done")):
                    remove_tree(folder)
            raise
        remove_tree(folder)


def write_records(
    inputs: Inputs,
    function: Callable[[Document, Context], Iterable[Mapping[str, Any]]],
    output: Location | None,
    engine: Engine,
    *,
    kinds: Collection[str],
    key: str | None = None,
    columns: Sequence[str] | None = None,
    summarise: Summariser | None = None,
) -> Summary:
    """Write each document's records. `columns` are the header of CSV and TSV, which otherwise have none."""
    format = output_format(output, RECORD_FORMATS)

    def serialise(document: Document, context: Context) -> bytes:
        return serialise_records(function(document, context), format, columns)

    layout = records_layout(format, columns)
    key = None if key is None else digest(key, format, *(columns or ()))
    return write_bytes(
        inputs, serialise, output, engine, kinds=kinds, key=key, layout=layout, summarise=summarise
    )


def write_claims(
    inputs: Inputs, extractors: Sequence[Extractor], output: Location | None, engine: Engine
) -> Summary:
    """Write the claims as RDF or as records; standard output gets N-Triples."""
    format = output_format(output, [*SYNTAXES, *RECORD_FORMATS])
    split = DATASET in Path(str(output)).name
    return write_bytes(
        inputs,
        partial(_serialise_claims, extractors, format, split),
        output,
        engine,
        kinds={kind for extractor in extractors for kind in extractor.accepts},
        key=digest(extractors_key(extractors), format),
        layout=SYNTAXES[format].layout if format in SYNTAXES else records_layout(format, CLAIM_COLUMNS),
        summarise=partial(summarise_notes, extractors),
    )


def summarise_notes(
    extractors: Sequence[Extractor], notes: Callable[[], Iterator[dict[str, Any]]]
) -> dict[str, Any]:
    """Each extractor's section of the report."""
    sections = {e.name: e.summarise(n for n in notes() if n.get("extractor") == e.name) for e in extractors}
    return {name: section for name, section in sections.items() if section}


def _serialise_claims(
    extractors: Sequence[Extractor], format: str, split: bool, document: Document, context: Context
) -> bytes | dict[str, bytes]:
    from factmill.store.triples import claim_triples  # It is slow to load, and records need none of it.

    def serialise(claims: list[Claim]) -> bytes:
        if format in SYNTAXES:
            return SYNTAXES[format].serialise(list(claim_triples(claims, extractors[0].environment.base)))
        return serialise_records((claim_record(c, document.id) for c in claims), format, CLAIM_COLUMNS)

    claims = claims_of(extractors, document, context, stamped=split or format not in ("nt", "ttl"))
    if any(extractor.evidence for extractor in extractors):
        claims = list(as_nif(claims))
    if not split:
        return serialise(claims)
    datasets: dict[str, list[Claim]] = {}
    for claim in claims:
        datasets.setdefault(claim.dataset, []).append(claim)
    return {dataset: serialise(inside) for dataset, inside in datasets.items()}
