"""Records: a table's rows, an infobox, the items of a list and the cards of a listing, all in one form."""

from collections.abc import Iterator

from msgspec import Struct

from factmill.pages.tables.table import Link, Table


class Value(Struct, gc=False):
    """What one place of a document says."""

    text: str
    """To read values from: without footnote marks or what is struck out, and with `\\n` between lines."""
    locator: str
    """For `Claim.locator`: `table=T;row=R;col=C` for a cell, else an XPath."""
    links: tuple[Link, ...] = ()
    shown: str = ""
    """The text as it is displayed, where that differs."""

    def lines(self) -> list["Value"]:
        """Each line or list item as a value of its own, with the links that stand in it."""
        if "\n" not in self.text:
            return [self] if self.text else []
        texts = self.text.split("\n")
        links: list[list[Link]] = [[] for _ in texts]
        position = 0
        for link in self.links:
            first_line = link.text.partition("\n")[0]
            if (found := self.text.find(first_line, position)) >= 0:
                links[self.text.count("\n", 0, found)].append(link)
                position = found + len(first_line)
        return [Value(text, self.locator, tuple(own)) for text, own in zip(texts, links, strict=True)]


class Field(Struct, gc=False):
    column: str
    """The same for this field in all the records of one shape."""
    path: tuple[str, ...]
    """Its labels from the outermost to its own, as in ("Area", "Total"). Empty if the page shows none."""
    values: list[Value]
    """Never empty. A cell is one value, whatever its lines."""

    @property
    def label(self) -> str:
        return self.path[-1] if self.path else ""

    @property
    def text(self) -> str:
        return "\n".join(value.text for value in self.values)

    @property
    def links(self) -> list[Link]:
        return [link for value in self.values for link in value.links]

    def lines(self) -> list[Value]:
        return [line for value in self.values for line in value.lines()]


class Record(Struct, gc=False):
    fields: list[Field]
    """Only those that have a value. In a table a column occurs once; in an infobox a label can recur."""
    locator: str
    name: str = ""
    """The column that names its subject, if the page shows which that is."""
    link: str = ""
    """The address of its subject's own page, if it has one."""
    heading: str = ""
    """What it stands under within its block, such as a table's full-width row."""
    types: tuple[str, ...] = ()
    """The IRIs of the classes that the page itself gives it."""

    def field(self, column: str) -> Field | None:
        return next((field for field in self.fields if field.column == column), None)


class Block(Struct):
    """The records that stand together on one page."""

    kind: str
    """`table`, `key-value`, `list`, `listing`, or that of another finder."""
    shape: str
    """Blocks of one shape, on any page, are a group: a column means the same in all of them."""
    records: list[Record]
    locator: str
    about_page: bool = False
    """Its fields describe the page's subject. Otherwise each record has a subject of its own."""
    section: tuple[str, ...] = ()
    """The headings that it stands under, from the outermost."""
    title: str = ""
    """Its caption, or the name at the top of an infobox."""
    main: bool = False
    """It is the list that the page exists to show."""
    table: Table | None = None
    """The table that it was read from, if any."""

    def columns(self) -> dict[str, tuple[str, ...]]:
        """Each column with its label path, in the order in which they first occur."""
        return {field.column: field.path for field in self.fields()}

    def fields(self) -> Iterator[Field]:
        return (field for record in self.records for field in record.fields)


def column_name(path: tuple[str, ...]) -> str:
    return " / ".join(path)
