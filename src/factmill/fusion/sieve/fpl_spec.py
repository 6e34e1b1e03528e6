"""A SieveFPL file: what to learn from, the pool of functions for each property, and where to write."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from factmill.fusion.metrics.indicators import number
from factmill.fusion.policy.model import Policy, PolicyRule
from factmill.fusion.sieve.reader import sieve_policy
from factmill.fusion.sieve.xml import Element, read_xml
from factmill.model.errors import suggest

MIN_ERROR, MAX_CORRECT = METHODS = ("MinAbsError", "MaxCorrectValues")
DEFAULT_THRESHOLD = 0.05


class NamedFile(NamedTuple):
    written: str
    """As the file has it, which is how the report shows it."""
    path: Path


@dataclass(frozen=True)
class Spec:
    method: str
    threshold: float
    gold: NamedFile
    dumps: NamedFile
    sieve_file: NamedFile
    report_file: NamedFile
    matrix: bool
    policy: Policy
    pools: list[list[PolicyRule]]


def read_spec(path: Path) -> Spec:
    root = read_xml(path)
    if root.tag != "SieveFPL":
        raise root.error(f"the outermost element is <{root.tag}>, not <SieveFPL>: to use it, `fuse --policy`")
    root.holds_only("Parameters", "Input", "Output", "Sieve")
    method, threshold = _selection(root.one("Parameters").one("SelectionMethod"))
    policy, pools = sieve_policy(root.one("Sieve"), pooled=True)
    if not pools:
        raise root.one("Sieve").error("there is nothing to learn: give a <Property> some <FusionFunction>s")
    given, wanted = root.one("Input"), root.one("Output")
    given.holds_only("GoldStandard", "dumpLocation", "SieveExec")
    wanted.holds_only("SieveSpec", "FPLReport")
    gold, dumps = (_input(given.one(tag), path.parent) for tag in ("GoldStandard", "dumpLocation"))
    sieve_file, report_file = (_named(wanted.one(tag), path.parent) for tag in ("SieveSpec", "FPLReport"))
    if len({each.resolve() for each in (path, gold.path, sieve_file.path, report_file.path)}) < 4:
        raise wanted.error("an output would overwrite an input or the other output: give it its own name")
    matrix = wanted.one("FPLReport").attributes.get("valmatrix", "").strip().lower() == "true"
    return Spec(method, threshold, gold, dumps, sieve_file, report_file, matrix, policy, pools)


def _selection(element: Element) -> tuple[str, float]:
    name = element.attribute("name")
    if name.lower() == MIN_ERROR.lower():
        return MIN_ERROR, DEFAULT_THRESHOLD
    if name.lower() != MAX_CORRECT.lower():
        raise element.error(f"unknown selection method {name!r}: {suggest(name, METHODS)}")
    threshold = number(element.attribute("error"))
    if threshold is None or threshold < 0:
        raise element.error(f'error is {element.attribute("error")!r}: write a share, as in error="0.05"')
    return MAX_CORRECT, threshold


def _named(element: Element, folder: Path) -> NamedFile:
    written = element.text.strip()
    if not written:
        raise element.error(f"<{element.tag}> is empty: write a path, relative to this file")
    if written[1:3] in (":\\", ":/") and not Path(written).drive:
        raise element.error(f"there is no drive {written[:2]} here: write the path relative to this file")
    return NamedFile(written, folder / written.replace("\\", "/"))


def _input(element: Element, folder: Path) -> NamedFile:
    """Sieve's examples name data that they ship zipped."""
    written, path = _named(element, folder)
    for candidate in (path, *(Path(f"{path}{ending}") for ending in (".zip", ".gz"))):
        if candidate.exists():
            return NamedFile(written, candidate)
    raise element.error(f"{path} does not exist: paths are relative to this file")
