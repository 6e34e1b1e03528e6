import pytest
from openpyxl import Workbook

from factmill.sources.lists import read_list

ROWS = [['"Big" Tom', "ex:tom", "12"], ["Véllin, Old", "ex:old", "3"]]


def cells(path, **options):
    return [row.cells for row in read_list(path, **options)]


@pytest.mark.parametrize(
    "text",
    [
        '"Big" Tom\tex:tom\t12\nVéllin, Old\tex:old\t3',
        '# mine\r\n\r\n"""Big"" Tom"\t"ex:tom"\t"12"\t\r\n"Véllin, Old"\tex:old\t3\r\n',
        '"""Big"" Tom", ex:tom, 12,,\n"Véllin, Old",ex:old,3,,\n,,,,\n',
        'sep=;\n"""Big"" Tom";ex:tom;12\nVéllin, Old;ex:old;3\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_reads_alike_however_it_was_saved(tmp_path, text, encoding):
    (tmp_path / "list").write_bytes(text.encode(encoding))
    assert cells(tmp_path / "list") == ROWS


def test_a_workbook_is_a_list_too(tmp_path):
    book = Workbook()
    for row in ([], *ROWS):
        book.active.append(row)
    book.save(tmp_path / "list.xlsx")
    assert list(read_list(tmp_path / "list.xlsx")) == [(2, ROWS[0]), (3, ROWS[1])]


def test_a_list_of_words_may_mix_its_separators(tmp_path):
    (tmp_path / "list").write_text('Q1 Q2\nQ3, Q4\n"Q5";"Q6"\nQ7\n')
    assert cells(tmp_path / "list", words=True) == [["Q1", "Q2"], ["Q3", "Q4"], ["Q5", "Q6"], ["Q7"]]
