"""Files as data-entry programs, laboratories, spreadsheets and R write them."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

import bnengine as bn

SAMPLES = Path(__file__).with_name("samples")
rng = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "id": np.arange(1, 41),
        "age": rng.normal(50, 10, 40).round(1),
        "sbp": rng.normal(125, 12, 40).round(1),
        "ill": rng.integers(0, 2, 40),
    }
)
PLAIN = PEOPLE.to_csv(index=False)


def read(content, **choices):
    content = content.encode() if isinstance(content, str) else content
    return bn.read_table(io.BytesIO(content), **choices)


def line(label, values):
    return ",".join([label, *(f"{value:.1f}" for value in values[1:])]) + "\n"


ENDINGS = {
    "mean and SD": line("Mean", PEOPLE.mean()) + line("SD", PEOPLE.std()),
    "after a gap": ",,,\n" + line("Average", PEOPLE.mean()) + line("Max", PEOPLE.max()),
    "in words of its own": line("Gemiddelde", PEOPLE.mean()) + line("Spreiding", PEOPLE.std()),
    "unlabelled totals": line("", PEOPLE.sum()),
    "unlabelled means": line("", PEOPLE.mean()),
    "totals of every column": line(str(PEOPLE["id"].sum()), PEOPLE.sum()),
    "one total": f",,,{PEOPLE['ill'].sum()}\n",
    "as in a paper": "Mean (SD),50.1 (9.8),125 (12),45%\n",
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_summary_rows_are_no_people(ending):
    table = read(PLAIN + ENDINGS[ending])
    pd.testing.assert_frame_equal(table, PEOPLE)
    assert "skipped" in table.attrs["notes"][-1]


def test_subtotals_and_a_workbook(tmp_path):
    lines = PLAIN.splitlines(keepends=True)
    assert len(read("".join([*lines[:21], line("Total", PEOPLE[:20].sum()), *lines[21:]]))) == 40
    pd.concat([PEOPLE, PEOPLE.sum().to_frame().T]).to_excel(tmp_path / "a.xlsx", index=False)
    assert len(bn.read_table(tmp_path / "a.xlsx")) == 40


@pytest.mark.parametrize("last", [line("41", PEOPLE.mean()), "41,99,999,9\n", ",61.5,130.2,1\n"])
def test_a_last_person_who_is_average_or_odd_stays(last):
    assert len(read(PLAIN + last)) == 41


def test_a_dog_called_max_stays():
    assert len(read("dog,kg\nRex,31\nBella,12\nLuna,20\nOtto,9\nKira,25\nMax,31\n")) == 6


def test_points_that_may_part_thousands_are_asked_about():
    content = "grams\tsmoker\n3.250\tno\n950\tyes\n2.870\tno\n"
    with pytest.raises(bn.InputError, match=r'"3\.250".*Choose the decimal mark'):
        read(content)
    assert read(content, decimal=",")["grams"].tolist() == [3250, 950, 2870]
    assert read(content.replace("950", "999"))["grams"].tolist() == [3.25, 999, 2.87]


def test_lakhs_are_numbers():
    assert read('pay,x\n"3,06,000",1\n"12,500",0\n')["pay"].tolist() == [306_000, 12_500]


def test_results_beyond_a_limit_in_a_file_with_decimal_commas():
    results = ["<0,5", "1,2", "BDL", "7,25", ">1.000", "3", "0,9", "12,5", ""]
    table = read(
        "crp;x\n"
        + "".join(f"{cell};{at},5\n" for at, cell in enumerate(results * 9))
        + "".join(f"{at},1;1,5\n" for at in range(9))
    )
    assert bn.Dataset(table).columns["crp"].values[:5].tolist() == [0.25, 1.2, 0.25, 7.25, 1000]
    assert "half of it" in table.attrs["notes"][0]


def test_each_way_out_of_stray_text_works_and_spares_the_limits():
    content = PLAIN + "41,<18,120,1\n42,ask,130,0\n"
    with pytest.raises(bn.InputError) as refusal:
        read(content)
    assert refusal.value.texts == ("ask",)
    assert bn.Dataset(read(content, missing=["ask"])).gaps == {"age": 1}
    kept = bn.Dataset(read(content, as_text=["age"]))
    assert (kept.n_rows, "age" in kept.set_aside) == (42, True)


def test_a_missing_code_hits_the_same_cells_in_a_csv_and_a_workbook(tmp_path):
    table = pd.DataFrame({"kg": [99.0, 61.5, 99.0], "n": [1, 99, 2], "pet": ["a", "Unk", "UNK"]})
    table.to_excel(tmp_path / "a.xlsx", index=False)
    table.to_csv(tmp_path / "a.csv", index=False, sep=";", decimal=",")
    for path in tmp_path.iterdir():
        found = bn.read_table(path, missing=["99", "unk", "-9"])
        assert found.attrs["missing"] == {"99": {"kg": 2, "n": 1}, "unk": {"pet": 2}, "-9": {}}
        assert found.count().tolist() == [1, 2, 1]
        assert '"99" was read as missing in 3 cells, in "kg" and "n".' in found.attrs["notes"]


def visits(first_rows_alone):
    table = pd.DataFrame({"record_id": np.repeat(range(30), 5), "visit": [*range(5)] * 30})
    male = table["record_id"] % 2
    table["sex"] = male.map({0: "F", 1: "M"}).where(table["visit"] == 0)
    table["weight"] = rng.normal(62 + 15 * male, 3).round(1)
    return table.assign(weight=table["weight"].mask(first_rows_alone & (table["visit"] == 0)))


def test_redcap_baseline_values_reach_the_visits():
    table = visits(True).rename(columns={"visit": "redcap_repeat_instance"})
    table["redcap_repeat_instance"] = table["redcap_repeat_instance"].replace(0, np.nan)
    data = bn.Dataset(read(table.to_csv(index=False)))
    assert (data.nodes, data.group, data.n_rows) == (("sex", "weight"), "record_id", 120)
    assert bn.learn(data, bn.Constraints(no_parents=["sex"])).network.arcs == (("sex", "weight"),)
    assert bn.Dataset(data.table, exclude=["record_id"]).group is None


def test_redcap_events_with_forms_of_their_own_become_one_row_a_record():
    content = (
        "record_id,redcap_event_name,sex,died\n1,start,F,\n1,end,,no\n2,start,M,\n3,end,,yes\n"
    )
    table = read(content)
    assert table[["sex", "died"]].fillna("").to_numpy().tolist() == [
        ["F", "no"],
        ["M", ""],
        ["", "yes"],
    ]


def test_what_is_typed_only_on_a_persons_first_row_reaches_the_others():
    table = visits(False)
    assert read(table.to_csv(index=False))["sex"].tolist() == table["sex"].ffill().tolist()
    table.loc[1, "sex"] = "M"
    assert read(table.to_csv(index=False))["sex"].count() == 31


def test_qualtrics_has_three_rows_of_headings():
    ids = '"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"'
    table = read(f"Q1,Q2\nDo you smoke?,Do you drink?\n{ids}\n" + "no,yes\nyes,no\n" * 5)
    assert (len(table), table.attrs["labels"]["Q1"]) == (10, "Do you smoke?")


def test_a_question_that_is_asked_twice_is_numbered():
    table = read(
        "Age,Complete?,SBP,Complete?\n51,Complete,120,Incomplete\n48,Complete,99,Complete\n"
    )
    assert list(table) == ["Age", "Complete?", "SBP", "Complete? (2)"]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["пол", "возраст", "муж", "жен"]),
        ("gbk", ["性别", "年龄", "男", "女"]),
        ("shift_jis", ["性別", "年齢", "男性", "女性"]),
        ("cp949", ["성별", "나이", "남자", "여자"]),
        ("cp1253", ["φύλο", "ηλικία", "άνδρας", "γυναίκα"]),
        ("cp1252", ["età", "Größe", "não", "décédé"]),
    ],
)
def test_other_scripts_are_read_and_named_with_a_sample(encoding, words):
    table = pd.DataFrame({words[0]: rng.choice(words[2:], 40), words[1]: PEOPLE["age"]})
    found = read(table.to_csv(index=False).encode(encoding))
    assert found.to_dict() == table.to_dict()
    assert f'{found.attrs["found"]["encoding"]}, giving "{words[0]}"' in found.attrs["notes"][0]
    assert bn.read_network(f"{words[0]} -> {words[1]}".encode(encoding)).arcs == (tuple(words[:2]),)


def test_merged_cells_fill_their_rows_and_formats_take_no_room(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B1:C1", "A herd study")
        sheet.write_row("B2", ["pen", "kg"])
        sheet.write_column("C3", [31, 35, 40, 28, 33])
        sheet.merge_range("B3:B5", "a")
        sheet.merge_range("B6:B7", "b")
        sheet.write_blank("BI1048576", None, book.add_format({"bold": True}))
    table = bn.read_table(tmp_path / "a.xlsx")
    assert table.to_dict("list") == {"pen": [*"aaabb"], "kg": [31, 35, 40, 28, 33]}
    assert bn.read_table(tmp_path / "a.xlsx", edition=1)["pen"].count() == 2


def test_the_columns_of_r():
    table = bn.read_table(SAMPLES / "columns.rds")
    assert table.astype(object).where(table.notna(), None).to_dict("list") == {
        "dose": [None, "low", "high"],
        "cost": [1000, -1, None],
        "key": ["9007199254740993", "9007199254740995", None],
        "S.time": [5, 8, 2],
        "S.status": [1, 0, 1],
        "smoker": ["y", None, "n"],
        "seen": [pd.Timestamp("2021-09-22 10:30"), None, pd.Timestamp("2020-01-01")],
        "born": [pd.Timestamp("1959-12-31"), pd.Timestamp("1961-01-01"), None],
        "lab.crp": [1.5, 2, 3],
        "lab.hb": [11, 12, 13],
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ((SAMPLES / "workspace.RData").read_bytes(), "fitted model.*saveRDS"),
        (b"\x1c\0\0\0\0\0\0\0ENCRYPTEDSAV" + bytes(99), "password"),
        (b"\0\x01\0\0Standard Jet DB\0" + bytes(99), "Access database"),
        (b"**COMPRESSED** **COMPRESSED** " * 3, "CPORT"),
    ],
    ids=range(4),
)
def test_a_whole_file_is_not_called_damaged(content, cause):
    with pytest.raises(bn.InputError, match=cause) as refusal:
        read(content)
    assert "damaged" not in str(refusal.value)


def test_spss_with_an_impossible_date_and_portable_files(tmp_path):
    table = pd.DataFrame({"AGE": [31.0, 45.0], "SEEN": [13_851_648_000.0, 6.3e11]})
    pyreadstat.write_sav(table, tmp_path / "a.sav", variable_format={"SEEN": "DATE11"})
    found = bn.read_table(tmp_path / "a.sav")
    assert found["SEEN"].tolist() == [pd.Timestamp("2021-09-22"), pd.NaT]
    assert "row 2" in found.attrs["notes"][0]
    pyreadstat.write_por(table[["AGE"]], tmp_path / "a.por")
    assert bn.read_table(tmp_path / "a.por")["AGE"].tolist() == [31, 45]


def test_the_first_edition_reads_as_the_first_release_did():
    assert len(read(PLAIN + ENDINGS["mean and SD"], as_text=["id"], edition=1)) == 42
    assert read("g\tx\n3.250\t1\n950\t0\n", edition=1)["g"].tolist() == [3.25, 950]
    assert read("kg;x\n99,0;1\n61,5;0\n", missing=["99"], edition=1)["kg"].count() == 2
    assert read(visits(False).to_csv(index=False), edition=1)["sex"].count() == 30
    assert list(read("пол,x\nмуж,1\nжен,2\n".encode("cp1251"), edition=1)) == ["ïîë", "x"]
