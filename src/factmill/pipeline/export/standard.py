"""The formats that hold all of an export: RDF, records as text, and Parquet."""

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from factmill.model.errors import UsageError
from factmill.pipeline.export.content import Export
from factmill.pipeline.export.format import OutputFormat
from factmill.store.export import sorted_records, write_sorted_records, write_statements
from factmill.store.facts import FACTS
from factmill.store.files import Location
from factmill.store.output import open_stream
from factmill.store.parquet import BATCH_ROWS
from factmill.store.rdf_out import SYNTAXES
from factmill.store.records_out import RECORD_FORMATS
from factmill.store.sorting import batched

_TYPES = {field.name: field.type for field in FACTS} | {"sources": pa.list_(pa.string())}


class RdfOutput(OutputFormat):
    endings = tuple(f".{name}" for name in SYNTAXES)
    unit = "statements"

    def write(self, export: Export, output: Location | None, ending: str) -> int:
        if export.provenance and not SYNTAXES[ending[1:]].has_graphs:
            raise UsageError(
                f"provenance goes in named graphs, which {ending} lacks: write .nq, .trig or .jsonld"
            )
        return write_statements(export.statements(), output, ending[1:])


class RecordsFormat(OutputFormat):
    endings = tuple(f".{name}" for name in RECORD_FORMATS)
    unit = "records"

    def write(self, export: Export, output: Location | None, ending: str) -> int:
        return write_sorted_records(export.records(), output, ending[1:], export.columns)


class ParquetFormat(OutputFormat):
    endings = (".parquet",)
    unit = "records"

    def write(self, export: Export, output: Location | None, ending: str) -> int:
        schema = pa.schema([(name, _TYPES.get(name, pa.string())) for name in export.columns])
        count = 0
        with open_stream(output) as stream, pq.ParquetWriter(stream, schema, compression="zstd") as writer:
            for lines in batched(sorted_records(export.records()), BATCH_ROWS):
                writer.write_table(pa.Table.from_pylist(list(map(msgspec.json.decode, lines)), schema))
                count += len(lines)
        return count
