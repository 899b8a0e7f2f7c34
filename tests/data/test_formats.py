"""One study, in every format and in every form that people save it in, gives one score."""

import csv
import ctypes
import gzip
import io

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
import xlwt

import bnengine as bn

NETWORK = bn.Network.from_modelstring(
    "[Größe][pain][smoker|Größe][cost|smoker:pain][visits|smoker:Größe]"
)


def make_study():
    rng = np.random.default_rng(0)
    study = pd.DataFrame(
        {
            "Größe": rng.normal(1.7, 0.1, 80).round(2),
            "smoker": rng.choice(["no", "yes"], 80),
            "pain": rng.choice(["None", "mild", "sévère"], 80),
            "cost": rng.normal(3000, 900, 80).round(1),
            "visits": rng.poisson(2, 80),
        }
    )
    study.loc[[3, 20, 41, 60], "cost"] = np.nan
    return study


STUDY = make_study()
PLAIN = STUDY.to_csv(index=False, lineterminator="\n")
LINES = PLAIN.splitlines()


def score(table):
    data = bn.Dataset(table.rename(columns={"size": "Größe"}))
    assert (data.n_rows, data.gaps) == (80, {"cost": 4})
    assert set(data.nodes) == set(STUDY)
    return bn.score_network(data, NETWORK)["score"].sum()


def text(table=STUDY, **options):
    return table.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def with_costs(spelling):
    return STUDY.assign(cost=STUDY["cost"].map(spelling, na_action="ignore"))


def continental(number):
    return f"{number:,.1f}".translate(str.maketrans(",.", ".,"))


def respelled():
    smoker = STUDY["smoker"].copy()
    smoker[::3], smoker[1::7] = smoker[::3].str.title(), smoker[1::7].str.upper() + " "
    return STUDY.assign(smoker=smoker)


def mixed_missing():
    cost = STUDY["cost"].astype(object)
    cost[cost.isna()] = ["", "NA", "N/A", "."]
    return STUDY.assign(cost=cost)


def lines(*parts):
    return "\n".join(parts) + "\n"


FORMS = {
    "plain": PLAIN,
    "semicolons": text(sep=";"),
    "tabs": text(sep="\t"),
    "bars": text(sep="|"),
    "spaces": text(sep=" ", na_rep="NA"),
    "aligned": STUDY.to_string(index=False),
    "decimal commas": text(sep=";", decimal=","),
    "quoted decimal commas": text(decimal=","),
    "thousands": text(with_costs("{:,.1f}".format)),
    "continental thousands": text(with_costs(continental), sep=";", decimal=","),
    "narrow spaces": text(with_costs(lambda cost: f"{cost:,.1f}".replace(",", "\u202f"))),
    "currency": text(with_costs("${:,.2f}".format)),
    "mark": PLAIN.encode("utf-8-sig"),
    "windows-1252": PLAIN.encode("cp1252"),
    "utf-16": text(sep="\t").encode("utf-16"),
    "utf-16 without a mark": PLAIN.encode("utf-16-le"),
    "gzip": gzip.compress(PLAIN.encode()),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.strip(),
    "title": lines("Clinic study, 2024", "", *LINES),
    "padded title": lines("Clinic study,,,,", "Exported,2024-01-01,,,", ",,,,", *LINES),
    "separator line": "sep=;\n" + text(sep=";", decimal=","),
    "group headings": lines("Body,History,,Use,", *LINES),
    "units": lines(LINES[0], "m,,,EUR,a year", *LINES[1:]),
    "total": lines(*LINES, "Total,,,228000,160"),
    "footnote": lines(*LINES, "", "Source: the clinic"),
    "two files joined": lines(*LINES[:30], LINES[0], *LINES[30:]),
    "empty rows": lines(*LINES[:9], "", ",,,,", "   ", *LINES[9:], ",,,,", ""),
    "empty columns": lines(*("," + line.replace(",", ",,", 1) for line in LINES)),
    "trailing separators": lines(*(line + "," for line in LINES)),
    "trailing separators below": lines(LINES[0], *(line + "," for line in LINES[1:])),
    "trailing separator above": lines(LINES[0] + ",", *LINES[1:]),
    "some trailing separators": lines(*(line + "," * (at % 3) for at, line in enumerate(LINES))),
    "padded cells": PLAIN.replace(",", " , "),
    "padded quotes": text(quoting=csv.QUOTE_ALL).replace(",", ", "),
    "write.csv": text(index=True, quoting=csv.QUOTE_NONNUMERIC, na_rep="NA"),
    "write.table": text(index=True, index_label=False, sep=" ", na_rep="NA"),
    "missing marks": text(mixed_missing()),
    "spellings": text(respelled()),
    "columns reversed": text(STUDY[STUDY.columns[::-1]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_text_in_any_form(form):
    content = FORMS[form]
    table = bn.read_table(io.BytesIO(content.encode() if isinstance(content, str) else content))
    assert score(table) == pytest.approx(score(STUDY), abs=1e-8)
    assert {level.lower() for level in table["pain"]} == {"none", "mild", "sévère"}


def write_xls(table, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for row, values in enumerate([list(table), *table.to_numpy(object).tolist()]):
        for column, value in enumerate(values):
            sheet.write(row, column, None if pd.isna(value) else value)
    book.save(path)


def write_sas(table, path):
    """pyreadstat has no call for this, but the ReadStat library inside it does."""
    library = ctypes.CDLL(pyreadstat._readstat_writer.__file__)
    if not hasattr(library, "readstat_begin_writing_sas7bdat"):
        pytest.skip("This build of pyreadstat hides ReadStat's functions")
    pointer, size, parts = ctypes.c_void_p, ctypes.c_long, []
    library.readstat_writer_init.restype = library.readstat_add_variable.restype = pointer

    @ctypes.CFUNCTYPE(size, pointer, size, pointer)
    def receive(start, length, _):
        parts.append(ctypes.string_at(start, length))
        return length

    writer = pointer(library.readstat_writer_init())
    library.readstat_set_data_writer(writer, receive)
    types = {
        name: (5, size(8)) if table[name].dtype.kind in "fi" else (0, size(16)) for name in table
    }
    variables = [
        pointer(library.readstat_add_variable(writer, n.encode(), *types[n])) for n in table
    ]
    library.readstat_begin_writing_sas7bdat(writer, None, size(len(table)))
    for row in table.itertuples(index=False):
        library.readstat_begin_row(writer)
        for variable, value in zip(variables, row, strict=True):
            if isinstance(value, str):
                library.readstat_insert_string_value(writer, variable, value.encode())
            else:
                library.readstat_insert_double_value(writer, variable, ctypes.c_double(value))
        library.readstat_end_row(writer)
    library.readstat_end_writing(writer)
    path.write_bytes(b"".join(parts))


def for_r(table):
    return table.astype({"smoker": "category", "pain": object})


ASCII = STUDY.rename(columns={"Größe": "size"})
WRITERS = {
    "a.xlsx": lambda path: STUDY.to_excel(path, index=False),
    "offset.xlsx": lambda path: STUDY.to_excel(path, startrow=3, startcol=2),
    "text.xlsx": lambda path: mixed_missing().map(str).to_excel(path, index=False),
    "mixed.xlsx": lambda path: mixed_missing().to_excel(path, index=False),
    "a.xls": lambda path: write_xls(STUDY, path),
    "a.ods": lambda path: STUDY.to_excel(path, index=False),
    "a.dta": lambda path: ASCII.to_stata(path, write_index=False, version=118),
    "old.dta": lambda path: ASCII.astype({"pain": "category"}).to_stata(path, write_index=False),
    "a.sav": lambda path: pyreadstat.write_sav(STUDY, path),
    "a.zsav": lambda path: pyreadstat.write_sav(STUDY, path, compress=True),
    "a.sas7bdat": lambda path: write_sas(ASCII, path),
    "a.xpt": lambda path: pyreadstat.write_xport(ASCII, path),
    "a.RData": lambda path: rdata.write_rda(path, {"n": np.ones(3), "study": for_r(STUDY)}),
    "a.rds": lambda path: rdata.write_rds(path, for_r(STUDY), compression="xz"),
    "a.parquet": lambda path: STUDY.to_parquet(path),
    "parquet named wrongly.csv": lambda path: STUDY.to_parquet(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format(name, tmp_path):
    WRITERS[name](tmp_path / name)
    assert score(bn.read_table(tmp_path / name)) == pytest.approx(score(STUDY), abs=1e-8)


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_cut_short_is_refused(name, tmp_path):
    path = tmp_path / name
    WRITERS[name](path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5 + 1])
    with pytest.raises(bn.InputError, match="cut short"):
        bn.read_table(path)


def test_spss_labels_order_and_declared_missing_values(tmp_path):
    table = pd.DataFrame({"pain": [3, 1, 2, 9], "ill": [1, 2, 2, 1], "age": [31, 45, 99, 52]})
    pyreadstat.write_sav(
        table,
        tmp_path / "a.sav",
        column_labels={"pain": "Pain today"},
        variable_value_labels={
            "pain": {1: "none", 2: "mild", 3: "bad", 9: "not asked"},
            "ill": {1: "Yes", 2: "No"},
            "age": {99: "Refused"},
        },
        missing_ranges={"pain": [9]},
    )
    read = bn.read_table(tmp_path / "a.sav")
    data = bn.Dataset(read)
    assert (data.n_rows, data.gaps) == (4, {"pain": 1})
    assert data.columns["pain"].levels == ("none", "mild", "bad")
    assert data.columns["ill"].levels == ("No", "Yes")
    assert read["age"].tolist() == [31, 45, 99, 52]
    assert read.attrs["labels"] == {"pain": "Pain today", "age": "(99: Refused)"}


def test_r_factors_keep_their_order_and_objects_can_be_chosen(tmp_path):
    dose = pd.DataFrame({"dose": pd.Categorical(["low", None, "high"], ["low", "high"])})
    rdata.write_rda(tmp_path / "a.rda", {"dose": dose, "study": for_r(STUDY)})
    assert bn.read_table(tmp_path / "a.rda").attrs["sheets"] == ["dose", "study"]
    read = bn.read_table(tmp_path / "a.rda", sheet="dose")
    assert bn.Dataset(read).columns["dose"].levels == ("low", "high")
    assert read["dose"].isna().tolist() == [False, True, False]


def test_the_sheet_with_the_data_is_taken_and_others_can_be_chosen(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"about": ["A study"]}).to_excel(book, sheet_name="Read me", index=False)
        STUDY.to_excel(book, sheet_name="Data", index=False)
    assert bn.read_table(tmp_path / "a.xlsx").attrs["found"]["sheet"] == "Data"
    assert list(bn.read_table(tmp_path / "a.xlsx", sheet="Read me")) == ["about"]
    with pytest.raises(bn.InputError, match='"Read me" and "Data"'):
        bn.read_table(tmp_path / "a.xlsx", sheet="data 2")


def test_a_stray_cell_in_the_far_corner_is_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx", engine="xlsxwriter") as book:
        STUDY.to_excel(book, sheet_name="Data")
        book.sheets["Data"].write("ZZ100000", "x")
    with pytest.raises(bn.InputError, match="cell ZZ100000"):
        bn.read_table(tmp_path / "a.xlsx")


def test_spreadsheet_numbers_dates_and_text(tmp_path):
    table = pd.DataFrame({"x": [1.234, "2,5", 3], "day": pd.date_range("2024-01-01", periods=3)})
    table.to_excel(tmp_path / "a.xlsx", index=False)
    read = bn.read_table(tmp_path / "a.xlsx")
    assert read["x"].tolist() == [1.234, 2.5, 3]
    assert read["day"].tolist() == table["day"].tolist()
    table = STUDY.astype(object)
    table.loc[10, "cost"] = "lost"
    table.to_excel(tmp_path / "a.xlsx", index=False, startrow=2)
    with pytest.raises(bn.InputError, match=r'"cost".*"lost" on row 14'):
        bn.read_table(tmp_path / "a.xlsx")
