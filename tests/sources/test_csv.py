import pytest

from factmill.model.errors import FactmillError, Reject
from factmill.pages.tables.reader import read_tables
from factmill.sources.read import read_documents
from factmill.sources.separated import iter_rows

CLEAN = 'Lake,Town,Depth\nOrvin,"Quay, Marlowe",412\nMyrrin,Zürich,97\n'
SEMICOLONS = "Lake;Town;Depth\nOrvin;Quay, Marlowe;412\nMyrrin;Zürich;97\n"


def read(tmp_path, data):
    (path := tmp_path / "lakes.csv").write_bytes(data)
    [document] = read_documents([str(path)])
    [table] = read_tables(document)
    return {column.header: table.values(n) for n, column in enumerate(table.columns)}


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", ",,\n\n").encode(),
        CLEAN.replace("Orvin,", "Orvin , ").encode(),
        f"Lakes of Valmere,,\nExported,3 May,\n,,\n{CLEAN}Total,,509\n".encode(),
        f"# lakes\n{CLEAN}Source: the survey\n".encode(),
        SEMICOLONS.encode(),
        f"sep=;\n{SEMICOLONS}".encode(),
        SEMICOLONS.replace(";", "\t").encode("utf-16"),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, data):
    expected = {"Lake": ["Orvin", "Myrrin"], "Town": ["Quay, Marlowe", "Zürich"], "Depth": ["412", "97"]}
    assert read(tmp_path, data) == expected


def test_quotes_that_are_only_text_and_lines_within_quotes_are_kept():
    assert list(iter_rows('Song\tYear\n"Reeds" (live)\t1999\n"a\nb"\t2000\n'))[1:] == [
        ['"Reeds" (live)', "1999"],
        ["a\nb", "2000"],
    ]


def test_an_unclosed_quote_is_rejected_with_its_line():
    with pytest.raises(Reject, match="line 2: a quote is never closed"):
        list(iter_rows('Lake,Depth\n"Orvin,412\nMyrrin,97\n"Tessel",251\n'))


def test_a_row_shifted_by_a_stray_separator_is_rejected_and_not_misread(tmp_path):
    with pytest.raises(FactmillError, match="4 fields, not 3"):
        read(tmp_path, f"{CLEAN}Tessel,Bridge, Tessel,251\n".encode())


def test_a_long_file_is_read_in_parts_that_each_have_the_headers(tmp_path, monkeypatch):
    monkeypatch.setattr("factmill.sources.table_parts.PART_SIZE", 200)
    (path := tmp_path / "lakes.csv").write_text(
        "Lakes\nLake,Depth\n" + "".join(f"Orvin,{n}\n" for n in range(150))
    )
    documents = list(read_documents([str(path)]))
    tables = [table for document in documents for table in read_tables(document)]
    assert [document.id for document in documents] == ["lakes.csv", "lakes.csv#row=102-152"]
    assert tables[1].columns == tables[0].columns
    assert tables[0].values(1) + tables[1].values(1) == [str(n) for n in range(150)]
