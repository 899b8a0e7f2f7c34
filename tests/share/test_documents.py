"""The Word document, and the order and the words of the report."""

import io
import re
import shutil
import subprocess

import docx
import pandas as pd
import pytest

import bnengine as bn
from bnengine.inference.total.answer import TotalEffect
from bnengine.share.answers import tables
from bnengine.share.outputs import OUTPUTS
from bnengine.study.analysis import Question
from tests.share import studies
from tests.share.studies import text_of


@pytest.fixture(scope="module")
def content(full):
    return OUTPUTS[".docx"].render(full)


@pytest.fixture(scope="module")
def document(content):
    return docx.Document(io.BytesIO(content))


def styled(document, style):
    return [paragraph.text for paragraph in document.paragraphs if paragraph.style.name == style]


def cells(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


def test_the_manuscript_has_a_papers_parts_and_numbers_them(document):
    assert styled(document, "Heading 1") == ["Methods", "Results", "References", "Supplement"]
    numbers = [caption.partition(". ")[0] for caption in styled(document, "Caption")]
    assert numbers[:4] == ["Figure 1", "Table 1", "Figure 2", "Table 2"]
    assert {"Table S1", "Figure S1"} <= set(numbers)
    assert len(set(numbers)) == len(numbers)
    assert sum(number.startswith("Table") for number in numbers) == len(document.tables)
    assert document.core_properties.author == ""


def test_its_tables_are_real_and_hold_the_estimates(document, full):
    table_one, total, *_, strobe = map(cells, document.tables)
    assert table_one[0][2:5] == ["Overall", "smoker: no", "smoker: yes"]
    ratio = full.run.totals[0].table.set_index("measure").loc["rate ratio"]
    shown = dict(row[:2] for row in total)["Rate ratio"]
    expected = ratio[["effect", "lower", "upper"]].tolist()
    assert list(map(float, re.findall(r"[\d.]+", shown))) == pytest.approx(expected, abs=0.005)
    assert "Results, Total effects" in {row[0]: row[2] for row in strobe}["16a"]


def test_word_and_html_say_the_same(document, full):
    report = re.sub(r"\s+", " ", text_of(full, ".html")).replace("&#34;", '"').replace("&#39;", "'")
    own = [text for text in styled(document, "Normal") if text and "\n" not in text]
    assert full.run.totals[0].sentence in own
    assert any("doubly robust" in text for text in own)
    assert [text for text in own if text not in report] == []


def test_the_report_puts_findings_first_and_scores_last(full):
    first, *_, scores, record = re.findall("<h2>(.*)</h2>", text_of(full, ".html"))
    assert (first, scores, record) == ("Findings", "Scores", "Record")


def test_names_stay_text_in_word():
    names = ["<w:p>&amp;", "bell\x07", "{ PAGE }", "=1+1"]
    study = studies.study_of(studies.plain_study().table.set_axis(names, axis=1))
    study.describe(names[0] * 40, "a\x00b")
    study.ask(study.run, Question(names[1], names[2]))
    document = docx.Document(io.BytesIO(OUTPUTS[".docx"].render(study)))
    assert {names[0], *names[2:]} <= {row[0] for row in cells(document.tables[0])}
    assert styled(document, "Title") == [names[0] * 40]


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_another_program_opens_it(content, tmp_path):
    (tmp_path / "a.docx").write_bytes(content)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "txt:Text", "a.docx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert "Table S1. " in (tmp_path / "a.txt").read_text("utf-8")


def test_save_takes_questions_and_spares_an_edited_manuscript(plain, tmp_path):
    result, path = bn.learn(bn.Dataset(plain.table)), tmp_path / "a.total.csv"
    bn.save(result, path, questions=[bn.Question("age", "visits", 40, 60)])
    fitted, rules = bn.fit_network(result.problem.data, result.network), result.problem.constraints
    own = bn.total_effect(fitted, "age", "visits", 40, 60, constraints=rules)
    saved = pd.read_csv(path).query("model == 'adjusted'")
    assert saved["effect"].tolist() == pytest.approx(own.table["effect"].tolist())
    with pytest.raises(bn.InputError, match="each question"):
        bn.save(result, path, questions=("age", "visits"))
    (tmp_path / "a.docx").write_text("A co-author's work")
    with pytest.raises(bn.InputError, match="edited since"):
        bn.save(result, tmp_path / "a.docx")


@pytest.mark.parametrize(("level", "event"), [("1", "FCV"), ("severe", "FCV = severe")])
def test_risks_are_in_percent_and_their_difference_in_points(level, event):
    rows = [
        (level, "risk difference", 0.2, 0.3, 0.1, 0.04, 0.16),
        (level, "risk ratio", 0.2, 0.3, 1.5, 1.2, 1.9),
    ]
    columns = ["level", "measure", "at_baseline", "at_value", "effect", "lower", "upper"]
    total = TotalEffect(
        "shelter", "FCV", "no", "yes", pd.DataFrame(rows, columns=columns), True, ()
    )
    assert total.sentence == (
        f"With shelter = yes instead of no, the risk of {event} would be 30.0% instead of 20.0%: "
        "a risk ratio of 1.50 (95% interval 1.20 to 1.90)."
    )
    shown = dict(tables.estimates(total, []).cells.to_numpy())
    assert shown["Risk difference, percentage points"] == "10.0 (4.0 to 16.0)"
