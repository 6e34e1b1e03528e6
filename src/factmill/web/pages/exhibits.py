"""Claims in the places where they were read."""

from collections.abc import Sequence
from typing import NamedTuple

from factmill.model.claim import Evidence, Fact
from factmill.model.document import DocumentInfo
from factmill.web.index.reading import Index
from factmill.web.pages.excerpts import NEARBY_ROWS, DrawnGrid, PassagePiece, cell_of, grid_around, passage
from factmill.web.terms import address, xpath_of


class Exhibit(NamedTuple):
    claim: Evidence
    document: DocumentInfo | None
    xpath: str
    passage: Sequence[PassagePiece] = ()
    grid: DrawnGrid | None = None
    table_address: str = ""


def best_claim(fact: Fact) -> Evidence:
    """An excerpt says more than a bare statement does."""
    return max(fact.supporters, key=lambda claim: (bool(claim.excerpt), claim.confidence))


def exhibits(index: Index, claims: Sequence[Evidence], rows: int = NEARBY_ROWS) -> list[Exhibit]:
    """`rows` of a table are shown on either side of a cell."""
    documents = index.documents({claim.document for claim in claims})
    keys = {(claim.document, claim.excerpt) for claim in claims if claim.excerpt}
    excerpts = {key: index.excerpt(*key) for key in keys}
    found = []
    for claim in claims:
        exhibit = Exhibit(claim, documents.get(claim.document), xpath_of(claim.locator))
        excerpt = excerpts.get((claim.document, claim.excerpt))
        if excerpt and excerpt["kind"] == "table":
            cell = ",".join(map(str, cell_of(claim.locator) or ()))
            whole = address("/table", document=claim.document, key=claim.excerpt, cell=cell)
            grid = grid_around(excerpt, claim.locator, rows)
            exhibit = exhibit._replace(grid=grid, table_address=whole * ("reading" in excerpt))
        elif excerpt:
            exhibit = exhibit._replace(passage=passage(excerpt, claim.locator))
        found.append(exhibit)
    return found
