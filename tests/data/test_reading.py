"""The reader's own rules, and its refusals."""

import csv
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bnengine as bn
from bnengine.data import limits
from bnengine.data.profiling.numbers import parse_list

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)
BODY = "".join(f"{at}.5,{at % 3},{'ab'[at % 2]}\n" for at in range(30))


def read(content, **choices):
    content = content.encode() if isinstance(content, str) else content
    return bn.read_table(io.BytesIO(content), **choices)


def column(*cells, separator=",", **choices):
    rows = [("x", "y"), *((cell, at % 2) for at, cell in enumerate(cells))]
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows(rows)
    return read(file.getvalue(), **choices)["x"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("a,b,c\n", "no rows"),
        (f"a,b,c\n{BODY}1,2\n{BODY}", "Line 32 has 2 fields.*column 3 is missing"),
        (f"Title\n\na,b,c\n{BODY}\n1,2,a,4\n{BODY}", "Line 35 has 4 fields.*column 4"),
        (f"a,b,c\n{BODY}1.", "Line 32 has 1 field.*cut short"),
        (f'a,b,c\n1,2,"two\nlines"\n{BODY}1,2\n', "Line 34 has 2 fields"),
        (f'a,b,c\n{BODY}1,2,"a\n{BODY}', "Line 32 has a quotation mark"),
        (f'a,b,c\n{BODY}1,2,"a\n{BODY}1,2,"b\n{BODY}', "Line 32 has a quotation mark"),
        (f"a,b,a \n{BODY}", 'Columns 1 and 3 on line 1 are each named "a"'),
        (f"a,b,c\n{BODY}\nlost,1,a\n", '"a" holds numbers, but "lost" on line 33'),
        (f"a,b,c\nlost,1,a\n{BODY}", '"lost" on line 2'),
        (f'a,b,c\n1,2,"two\nlines"\n{BODY}inf,1,a\n', '"inf" on line 34'),
        (f"a,b,c\n{BODY}1.5,l,a\n", '"b" holds numbers, but "l" on line 32'),
        ("id,dose\n1,2,5\n2,3,5\n3,1,5\n", "Line 2 has 3 fields"),
        (BODY, "Line 1 holds data.*header row"),
        ("a;b\n1,234;1\n2,500;0\n", 'Column "a", line 2: "1,234".*decimal mark'),
        ("a;b\n1.234;1\n2.500;0\n", 'Column "a", line 2: "1.234".*decimal mark'),
        (bytes(range(256)) * 9, "not text"),
        (b"\x89PNG\r\n\x1a\n" + bytes(99), "not text"),
        ("<!DOCTYPE html><html>Sign in</html>", "web page"),
        (gzip.compress(f"a,b,c\n{BODY}".encode())[:-30], "cut short"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_what_is_broken_or_ambiguous_is_refused(content, message):
    with pytest.raises(bn.InputError, match=message):
        read(content)


WHOLE = f"a,b,c\n{BODY}"


@pytest.mark.parametrize(
    ("content", "choices", "advice", "followed", "total"),
    [
        (BODY, {}, "header row .0 if there is none", {"header_row": 0}, 450),
        ("a;b\n1,234;1\n2,500;0\n", {}, "decimal mark", {"decimal": "."}, 3734),
        ("a;b\n1,234;1\n2,500;0\n", {}, "decimal mark", {"decimal": ","}, 3.734),
        (f"{WHOLE}lost,1,a\n", {}, "as missing", {"missing": ["lost"]}, 450),
        (f"{WHOLE}1,l,a\n", {}, "column as text", {"as_text": ["b"]}, 451),
        (WHOLE, {"encoding": "x"}, "Try utf-8", {"encoding": "utf-8"}, 450),
        (f"{WHOLE}1,1,é\n".encode("cp1252"), {"encoding": "utf-8"}, "another encoding", {}, 451),
        (WHOLE, {"sheet": "a"}, "Leave that out", {}, 450),
    ],
    ids=range(8),
)
def test_the_choice_that_a_refusal_advises_reads_the_file(
    content, choices, advice, followed, total
):
    with pytest.raises(bn.InputError, match=advice):
        read(content, **choices)
    assert read(content, **followed).iloc[:, 0].sum() == pytest.approx(total)


@pytest.mark.parametrize(
    ("fault", "mended"), [("1,2", "1,2,a"), ("1,2,a,4", "1,2,a"), ('1,2,"a', '1,2,"a"')]
)
def test_correcting_the_line_that_a_refusal_names_is_enough(fault, mended):
    content = f'Title\n\na,b,c\n0,1,"two\nlines"\n{BODY}\n{fault}\n{BODY}'
    with pytest.raises(bn.InputError, match="Correct that line") as refusal:
        read(content)
    lines = content.split("\n")
    lines[int(str(refusal.value).split()[1]) - 1] = mended
    assert read("\n".join(lines))["a"].sum() == 901


def test_renaming_and_unpacking_as_advised(tmp_path):
    (misnamed := tmp_path / "a.xlsx").write_text(WHOLE)
    with pytest.raises(bn.InputError, match=r"rename it to end in \.csv"):
        bn.read_table(misnamed)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(misnamed.rename(tmp_path / "a.csv"), "inside.csv")
    with pytest.raises(bn.InputError, match="Unpack it"):
        bn.read_table(tmp_path / "a.zip")
    inside = zipfile.ZipFile(tmp_path / "a.zip").extract("inside.csv", tmp_path)
    assert len(bn.read_table(inside)) == len(bn.read_table(tmp_path / "a.csv")) == 30


def test_dashes_for_units_are_no_person():
    table = read(f"a,b,c\n-,-,-\n{BODY}")
    assert (len(table), table.attrs.get("labels", {}), {*table["c"]}) == (30, {}, {"a", "b"})


def test_paths_that_are_no_table(tmp_path):
    (tmp_path / "a.xlsx").write_text(f"a,b,c\n{BODY}")
    with pytest.raises(bn.InputError, match="no Excel"):
        bn.read_table(tmp_path / "a.xlsx")
    for path in tmp_path, tmp_path / "absent.csv":
        with pytest.raises(bn.InputError, match="cannot be opened"):
            bn.read_table(path)


@pytest.mark.parametrize(
    "choices",
    [{"sep": ";"}, {"sheet": "a"}, {"encoding": "x"}, {"decimal": ";"}, {"header_row": 99}],
)
def test_no_choice_is_ignored(choices):
    with pytest.raises(bn.InputError):
        read(f"a,b,c\n{BODY}", **choices)


def test_choices_overrule_detection_and_are_recorded():
    assert column("1,234", "2,500", separator=";", decimal=",").tolist() == [1.234, 2.5]
    assert column("1,234", "2,500", separator=";", decimal=".").tolist() == [1234, 2500]
    assert read(BODY, header_row=0).shape == (30, 3)
    assert list(read(f"x,y,z\na,b,c\n{BODY}", header_row=2)) == ["a", "b", "c"]
    table = read(f"a,b,c\n{BODY}<0.5,1,a\n", missing=["<0.5"])
    assert table["a"].isna().sum() == 1
    assert table.attrs["choices"] == {"missing": ("<0.5",)}
    assert read(f"a,b,c\n{BODY}<0.5,1,a\n", as_text=["a"])["a"].iloc[-1] == "<0.5"


def test_other_columns_settle_a_doubtful_mark():
    assert read("a;b\n1.234;0,5\n950;1,25\n")["a"].tolist() == [1234, 950]
    assert read("a;b\n1.234;0.5\n950;1.25\n")["a"].tolist() == [1.234, 950]
    table = read('a,b\n"1,234",x\n950,y\n')
    assert table["a"].tolist() == [1234, 950]
    assert "thousands" in table.attrs["notes"][0]


def test_negatives_as_ledgers_write_them():
    assert column("(1.5)", "2.5-", "−3", "-$4").tolist() == [-1.5, -2.5, -3, -4]


def test_spellings_are_merged_and_the_notes_say_so():
    table = read("x,y\nYes,1\nyes,2\nYES ,3\nyes,4\nno,5\n")
    assert table["x"].tolist() == ["yes"] * 4 + ["no"]
    assert table.attrs["notes"] == ['In "x", "yes", "YES" and "Yes" are one level, "yes".']


@pytest.mark.parametrize(
    "levels",
    [
        ("None", "mild", "severe"),
        ("AA", "Aa", "aa"),
        ("EU", "NA", "AS"),
        ("+", "-", "+"),
        ("0", "1", "2", "3+"),
        ("1", "2", "unknown", "unknown"),
        ("123456789012345678", "123456789012345679"),
    ],
)
def test_real_levels_stay(levels):
    assert column(*levels).tolist() == list(levels)


def test_na_among_words_is_missing_unless_kept():
    assert column("YES", "NO", "NA").isna().tolist() == [False, False, True]
    assert column("yes", "no", "NA", as_text=["x"]).tolist() == ["yes", "no", "NA"]


def test_an_accent_in_the_last_line_of_a_long_file():
    for encoding in "utf-8", "cp1252":
        assert read(f"a,b,c\n{BODY * 1000}1,2,Zürich\n".encode(encoding))["c"].iloc[-1] == "Zürich"


@pytest.mark.parametrize("word", ["año", "Größe", "naïve", "Genève"])
def test_an_accented_level_that_repeats(word):
    table = read(("x,town\n" + f"1,Bern\n2,{word}\n" * 200).encode("cp1252"))
    assert set(table["town"]) == {"Bern", word}


def test_an_unnamed_column_of_data_is_kept():
    table = read("a,,c\n" + BODY)
    assert list(table) == ["a", "column 2", "c"]
    assert len(table) == 30


def test_commas_as_regular_as_the_separator():
    table = read("dose, mg;size, cm\n1,5;2,5\n3,5;4,5\n")
    assert table.to_dict("list") == {"dose, mg": [1.5, 3.5], "size, cm": [2.5, 4.5]}


def test_a_table_of_words_alone():
    table = read("Survey\ncase,smoker,diet\n" + "case,smoker,fish\ncontrol,never,meat\n" * 5)
    assert list(table) == ["case", "smoker", "diet"]
    assert len(table) == 10


@pytest.mark.parametrize(
    ("limit", "unit"), [("ROWS", "rows"), ("COLUMNS", "columns"), ("CELLS", "cells")]
)
def test_shape_limits(limit, unit, monkeypatch, tmp_path):
    table = read(f"a,b,c\n{BODY}")
    table.to_parquet(tmp_path / "a.parquet")
    table.to_stata(tmp_path / "a.dta")
    table.to_excel(tmp_path / "a.xlsx")
    table.to_csv(tmp_path / "a.csv")
    monkeypatch.setattr(limits, limit, 2)
    for path in tmp_path.iterdir():
        with pytest.raises(bn.InputError, match=f"more than 2 {unit}"):
            bn.read_table(path)


def test_the_size_limit_holds_once_decompressed(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2**20)
    content = b"a,b\n" + b"1,2\n" * 2**18
    for form in content, gzip.compress(content):
        with pytest.raises(bn.InputError, match="more than 1 MB"):
            read(form)


def test_a_table_as_wide_as_the_limit_is_read(monkeypatch):
    monkeypatch.setattr(limits, "COLUMNS", 1000)
    names = ",".join(f"v{at}" for at in range(1000))
    assert read(f"{names}\n" + ("1," * 999 + "2\n") * 2).shape == (2, 1000)


@pytest.mark.parametrize(
    ("typed", "numbers"),
    [("18, 40,  65", (18, 40, 65)), ("1,2,3", (1, 2, 3)), ("1,5; 2,5", (1.5, 2.5)), ("", ())],
)
def test_typed_lists(typed, numbers):
    assert parse_list(typed) == numbers


def test_one_comma_in_a_typed_list_is_ambiguous():
    with pytest.raises(bn.InputError, match=r"3\.5 for one, or 3, 5 for two"):
        parse_list("3,5")


@quick
@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=2, max_size=8),
    st.sampled_from(["", ",", ".", " ", "'", "\u00a0"]),
    st.sampled_from([".", ","]),
    st.sampled_from([1, 2, 4]),
    st.sampled_from(",;\t|"),
)
def test_numbers_come_back_however_they_are_written(wholes, thousands, decimal, places, separator):
    marks = {ord(","): thousands if thousands != decimal else "", ord("."): decimal}
    values = [whole / 10**places for whole in wholes]
    cells = [f"{value:,.{places}f}".translate(marks) for value in values]
    assert column(*cells, separator=separator).tolist() == values


@quick
@given(st.data(), st.sampled_from(",;\t|"), st.sampled_from(["\n", "\r\n", "\r"]))
def test_any_table_comes_back_below_any_titles(data, separator, line_end):
    rng = np.random.default_rng(data.draw(st.integers(0, 999)))
    rows = data.draw(st.integers(3, 40))
    words = ["a b", "c, d", "e;f", 'g "h"', "i|j", "None", "ü", "it's", "k\\", "10:30 am"]
    kinds = [
        lambda: rng.normal(size=rows).round(2),
        lambda: rng.integers(0, 300, rows),
        lambda: rng.choice(rng.choice(words, 2, replace=False), rows),
    ]
    chosen = data.draw(st.lists(st.sampled_from(kinds), min_size=2, max_size=6))
    names = ["blood pressure", "A&E visits", "IL-6", "dose, mg", "a:b", "x|y"]
    table = pd.DataFrame(dict(zip(rng.permutation(names), (k() for k in chosen), strict=False)))
    titles = data.draw(st.lists(st.sampled_from(["", "My study", "Exported 2024"]), max_size=3))
    decimal = data.draw(st.sampled_from(".,"))
    body = table.to_csv(index=False, sep=separator, decimal=decimal, lineterminator=line_end)
    pd.testing.assert_frame_equal(
        read(line_end.join([*titles, body])), table, check_dtype=False, check_column_type=False
    )


@quick
@given(st.text(' ,;\t"\n\rab1.é\0', max_size=40))
def test_anything_is_read_or_refused_for_a_named_cause(content):
    try:
        assert len(read(content)) > 0
    except bn.InputError as refusal:
        assert refusal.__cause__ is None


@pytest.mark.parametrize("names", [["µg/l", "°C"], ["año", "niño"], ["Öl", "Ärzte"], ["âge", "m²"]])
def test_a_few_windows_1252_letters_are_not_taken_for_another_script(names, tmp_path):
    file = tmp_path / "lab.csv"
    file.write_text(";".join(names) + "\n" + "1,5;2\n" * 30, encoding="cp1252")
    assert list(bn.read_table(file)) == names
