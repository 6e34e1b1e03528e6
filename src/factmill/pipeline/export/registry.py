"""The output formats: built-in ones, installed ones, and those of plug-in files."""

from collections.abc import Iterable, Iterator
from importlib.metadata import entry_points
from pathlib import Path

from factmill.engine.shard import describe
from factmill.engine.shipping import load_module
from factmill.model.errors import FactmillError, UsageError
from factmill.pipeline.export.format import OutputFormat
from factmill.pipeline.export.property_graph import EdgesFormat, NodesFormat
from factmill.pipeline.export.quickstatements import QuickStatementsFormat
from factmill.pipeline.export.standard import ParquetFormat, RdfOutput, RecordsFormat
from factmill.store.files import Location
from factmill.store.output import is_stdout
from factmill.store.text import read_text

GROUP = "factmill.outputs"

_BUILT_IN: tuple[type[OutputFormat], ...] = (
    RdfOutput,
    RecordsFormat,
    ParquetFormat,
    QuickStatementsFormat,
    NodesFormat,
    EdgesFormat,
)
_COMPRESSIONS = ("", ".gz", ".zst", ".bz2", ".xz")


def find_format(output: Location | None, plugins: Iterable[Location] = ()) -> tuple[OutputFormat, str]:
    """The format that the name asks for, and its ending. Standard output gets N-Quads."""
    kinds: list[type[OutputFormat]] = [
        *_BUILT_IN,
        *_installed(),
        *(kind for path in plugins for kind in _defined_in(Path(path))),
    ]
    formats = {ending.lower(): kind for kind in kinds for ending in kind.endings}
    name = ".nq" if is_stdout(output) else "." + str(output).lower().replace("\\", "/").rpartition("/")[2]
    fitting = [ending for ending in formats if any(name.endswith(ending + more) for more in _COMPRESSIONS)]
    if not fitting:
        raise UsageError(
            f"{output}: the ending picks the format; use {' '.join(formats)} (.gz or .zst may follow)"
        )
    ending = max(fitting, key=len)
    return formats[ending](), ending


def _installed() -> Iterator[type[OutputFormat]]:
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
        try:
            kind = entry.load()
        except Exception as error:
            raise FactmillError(
                f"the format {entry.name} ({entry.value}) does not load: {describe(error)}"
            ) from None
        yield _validated(kind, entry.value)


def _defined_in(path: Path) -> list[type[OutputFormat]]:
    source = read_text(path)
    try:
        module = load_module(path.name, source)
    except Exception as error:
        raise FactmillError(f"{path}: {describe(error)}") from None
    kinds = [
        _validated(kind, str(path))
        for kind in vars(module).values()
        if isinstance(kind, type) and issubclass(kind, OutputFormat)
        if kind.__module__ == module.__name__ and not kind.__subclasses__()
    ]
    if not kinds:
        raise FactmillError(f"{path}: it defines no output format; subclass factmill.OutputFormat")
    return kinds


def _validated(kind: type, where: str) -> type[OutputFormat]:
    if not (isinstance(kind, type) and issubclass(kind, OutputFormat)):
        raise FactmillError(f"{where}: an output format must subclass factmill.OutputFormat")
    endings = getattr(kind, "endings", ())
    if not endings or isinstance(endings, str) or not all(ending.startswith(".") for ending in endings):
        raise FactmillError(f'{where}: {kind.__name__} needs a line like endings = (".mine",)')
    return kind
