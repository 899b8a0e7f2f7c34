import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numba
import pandas as pd
import pytest

import bnengine as bn
from bnengine.cli import main
from bnengine.cli.progress import progress_bar
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.scores.registry import all_scores
from bnengine.search.result import Search
from bnengine.share.exchange.read import read_network
from bnengine.share.outputs import OUTPUTS
from bnengine.share.saving import save
from bnengine.study.project.archive import open_project
from tests import reference
from tests.share import studies

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = studies.clinic_table()
    table.to_csv("clinic.csv", index=False)
    table[["patient", *studies.FAMILIES]].drop(5).to_csv("a.csv", index=False)
    return tmp_path


@pytest.fixture
def bnengine(capsys):
    def call(line, *more):
        status = main([*line.split(), *more])
        out, err = capsys.readouterr()
        assert status == 0, err
        return json.loads(out) if "--json" in line else out

    return call


def test_json_matches_the_library(bnengine):
    printed = bnengine("learn a.csv --json --score aic --family visits=poisson --forbid age smoker")
    data = bn.Dataset(bn.read_table("a.csv"), {"visits": "poisson"})
    result = bn.learn(data, bn.Constraints([("age", "smoker")]), "aic")
    assert printed == {
        "nodes": ["age", "smoker", "visits", "diet"],
        "families": studies.FAMILIES,
        "arcs": [list(arc) for arc in result.network.arcs],
        "score": result.score,
        "optimal": True,
        "rows": 299,
    }


@reference.needs_reference
def test_the_published_analysis_of_adg(bnengine):
    options = "--classic --score bayes --family wormCount=poisson --no-parents female --json"
    printed = bnengine(f"learn {options}", str(reference.path("adg")))
    assert (printed["score"], len(printed["arcs"])) == (pytest.approx(-2709.25, abs=0.1), 10)


def test_text_tells_what_became_of_rows_and_columns(bnengine):
    printed = bnengine("learn a.csv --gaps complete --max-parents 3")
    lines = [" ".join(line.split()) for line in printed.splitlines()]
    assert lines[1:5] == [
        "Rows read 299",
        'Missing "age" 1 1 298 1',
        'Missing "diet" 1 1 297 1',
        "Rows used 297",
    ]
    assert any(line.startswith('- "patient" was set aside') for line in lines)
    assert "Proved best under the constraints, by exact search." in lines


def test_the_review_is_printed(bnengine):
    assert "egative binomial" in " ".join(bnengine("learn a.csv --family visits=poisson").split())


def test_every_option_reaches_the_analysis(bnengine):
    Path("start.txt").write_text("age -> visits")
    bnengine(
        "learn clinic.csv --separator , --encoding utf-8 --header-row 1 --missing unknown"
        " --exclude visited --adjust diet --person-time visits=days --missing-code age=999"
        " --merge diet vegan vegetarian --reference smoker=yes --log age --at-least age=25"
        " --keep diet=meat --keep diet=vegetarian --tier age --tier smoker visits --no-parents age"
        " --require age smoker --max-parents 2 --limit smoker=1 --prior koivisto"
        " --arc-prior smoker visits 0.9 --search tabu --seed 5 --restarts 2 --time-limit 60"
        " --start start.txt --bootstrap 3 --bootstrap-kind bayesian --estimator firth"
        " --title T --notes N --with-rows --out a.bnproject --formula loglik-2*parameters"
    )
    study = open_project("a.bnproject")
    analysis, variables = study.analysis, study.analysis.variables
    assert variables.reading.choices() == {
        "separator": ",",
        "encoding": "utf-8",
        "header_row": 1,
        "missing": ("unknown",),
    }
    assert (variables.adjust, variables.person_time) == (("diet",), {"visits": "days"})
    assert variables.recodes == {
        "age": Recode(missing=[999], log=True),
        "diet": Recode(merge={"vegan": "vegetarian"}),
        "smoker": Recode(reference="yes"),
    }
    assert variables.filters == (Filter("diet", ["meat", "vegetarian"]), Filter("age", minimum=25))
    tiers = [["age"], ["smoker", "visits"]]
    assert analysis.constraints == bn.Constraints(
        (), [("age", "smoker")], tiers, ["age"], {"smoker": 1}, 2
    )
    assert analysis.prior == bn.StructurePrior("koivisto", [("smoker", "visits", 0.9)])
    assert analysis.score_options == {"formula": "loglik-2*parameters"}
    start = bn.Network(["age", "smoker", "visits"], [("age", "visits")])
    assert analysis.search == Search("tabu", 5, start, 2, 60)
    assert (study.run.support.kind, set(study.run.effects["estimator"])) == ("bayesian", {"firth"})
    assert (study.title, study.notes, len(study.table)) == ("T", "N", 300)


def test_every_design_and_model_option_reaches_the_data(bnengine):
    def learned(options):
        bnengine(f"learn b.csv --with-rows --out b.bnproject {options}")
        return open_project("b.bnproject")

    table = pd.read_csv("a.csv").iloc[:297]
    at = table.index
    table.assign(
        a=at % 7 / 8, b=1 + at / 9, q=at // 3, z=at % 3 == 0, h=at % 11, w=at % 4 + 1
    ).to_csv("b.csv", index=False)
    study = learned(
        "--follow-up smoker=b --entry smoker=a --event smoker=no --weights w --strata h --psu q"
        " --curve age --interaction age diet --order diet vegan vegetarian fish meat"
        " --gaps complete --no-suggested-tiers"
    )
    data = study.dataset()
    assert (data.follow_up, data.events) == ({"smoker": ("a", "b")}, {"smoker": "no"})
    assert (data.weights, data.strata, data.psu, data.has_gaps) == ("w", "h", "q", False)
    assert (data.curves, data.interactions) == (("age",), (("age", "diet"),))
    assert data.columns["diet"].levels == ("vegan", "vegetarian", "fish", "meat")
    assert study.run.constraints.tiers == ()
    data = learned("--case-control z --matched q --no-suggested-design --curves none").dataset()
    assert (data.case_control, data.matched, data.curves) == ("z", "q", "none")


def test_classic_is_the_librarys_classic(bnengine):
    data = bn.Dataset(bn.read_table("a.csv"), studies.FAMILIES, curves="none", missing="complete")
    expected = bn.learn(data, bn.Constraints(max_parents=4), "bic")
    assert (
        bnengine("learn a.csv --classic --family visits=poisson --json")["score"] == expected.score
    )


def test_what_was_decided_is_said(bnengine):
    printed = " ".join(bnengine("learn a.csv --interaction age diet").split())
    assert "their interaction is in no model" in printed
    assert '"age" was put in a first tier' in printed
    assert "From the complete rows alone, the network has the same arcs." in printed


def test_a_sheet_with_frequencies_and_an_untidy_column_left_out(bnengine):
    table = pd.read_csv("a.csv").dropna().assign(n=2, **{"a=b": ["<0.5", *range(296)]})
    with pd.ExcelWriter("a.xlsx") as book:
        table[:200].to_excel(book, sheet_name="old", index=False)
        table.to_excel(book, sheet_name="new", index=False)
    assert bnengine("learn a.xlsx --json --sheet new --frequencies n --exclude a=b")["rows"] == 594


def test_custom_scores_take_options(bnengine, request):
    request.addfinalizer(lambda: all_scores().pop("mine"))
    Path("mine.py").write_text(
        "import bnengine as bn\n"
        "mine = bn.CustomScore(lambda n, parents, d, args: args['x'] * len(parents), {'x': 0})"
    )
    line = "learn a.csv --json --gaps complete --scores mine.py --score mine --option x=1.5"
    assert bnengine(line)["score"] == 9


def test_a_given_network_is_scored(bnengine):
    Path("mine.txt").write_text("dag { diet -> age }")
    printed = bnengine("learn a.csv --json --network mine.txt --arc-probabilities")
    assert (printed["arcs"], printed["optimal"]) == ([["diet", "age"]], False)
    assert len(printed["support"]) == 12


def test_every_suffix_is_written(bnengine, folder):
    outs = " ".join(f"--out out{suffix}" for suffix in OUTPUTS if suffix not in studies.TABLES)
    printed = bnengine(f"learn a.csv --json --bootstrap 2 --effect age visits {outs}")
    assert len(list(folder.iterdir())) == len(OUTPUTS) - len(studies.TABLES) + 2
    assert json.loads(Path("out.json").read_text()) == printed
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")
    assert Path("out.forest.pdf").read_bytes().startswith(b"%PDF")
    for name in "out.txt", "out.arcs.csv", "out.abn.csv", "out.graphml", "out.dagitty":
        assert read_network(Path(name).read_bytes()) == bn.Network(
            printed["nodes"], printed["arcs"]
        )


def test_run_repeats_a_project_that_has_no_rows(bnengine):
    study = studies.with_findings(studies.full_study(bn.read_table("clinic.csv")))
    save(study, "a.bnproject")
    assert "the same as the saved" in bnengine(
        "run a.bnproject --data clinic.csv --out b.bnproject"
    )
    again = open_project("b.bnproject")
    assert (again.title, again.layout) == (study.title, study.layout)
    pd.testing.assert_frame_equal(again.run.effects, study.run.effects)
    pd.testing.assert_frame_equal(again.run.totals[0].table, study.run.totals[0].table)
    assert studies.text_of(again, ".methods.txt") == studies.text_of(study, ".methods.txt")


def test_a_total_effect_is_printed_kept_and_repeated(bnengine):
    line = "learn a.csv --effect age visits --compare age 40 60 --out a.bnproject --with-rows"
    printed = bnengine(line)
    (total,) = open_project("a.bnproject").run.totals
    assert total.sentence in " ".join(printed.split())
    again = pd.DataFrame(bnengine("run a.bnproject --effect smoker visits --json")["total_effects"])
    adjusted = again[again["model"] == "adjusted"].groupby("exposure", sort=False)["effect"]
    assert list(adjusted.groups) == ["age", "smoker"]
    assert adjusted.get_group("age").tolist() == pytest.approx(total.table["effect"].tolist())


def test_run_needs_the_right_data_or_to_be_told(bnengine, capsys):
    bnengine("learn a.csv --out a.bnproject")
    bnengine("learn a.csv --out rows.bnproject --with-rows")
    pd.read_csv("a.csv")[:100].to_csv("b.csv", index=False)
    assert main(["run", "a.bnproject"]) == main(["run", "a.bnproject", "--data", "b.csv"]) == 2
    first, second = capsys.readouterr().err.splitlines()
    assert ("--data FILE" in first, "--other-data" in second) == (True, True)
    assert bnengine("run a.bnproject --data b.csv --other-data --json")["rows"] == 100
    assert bnengine("run rows.bnproject --json") == bnengine("learn a.csv --json")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "required: COMMAND"),
        ("learn", "required: FILE"),
        ("learn a.csv --classic --interaction age diet", "has no --interaction"),
        ("learn a.csv --classic --family age=lognormal", "has no --family age=lognormal"),
        ("learn a.csv --entry smoker=age", "add --follow-up smoker=TIME"),
        ("learn a.csv --missing complete", "--gaps complete"),
        ("learn a.csv --gaps drop", "impute"),
        ("learn a.csv --order diet", "needs the levels"),
        ("learn none.csv", "cannot be opened"),
        ("learn a.csv --colour", "Unrecognized"),
        ("learn a.csv --max-parents many", "invalid int"),
        ("learn a.csv --max-parents -1", "whole number from 0"),
        ("learn a.csv --limit age=1.5", "whole number from 0"),
        ("learn a.csv --family age", "NAME=VALUE"),
        ("learn a.csv --family age=gamma", "no family"),
        ("learn a.csv --family age=poisson", "Gaussian"),
        ("learn a.csv --family age=gaussian --family age=poisson", "more than one value"),
        ("learn a.csv --score best", "no score"),
        ("learn a.csv --score bdeu", "categorical"),
        ("learn a.csv --search quick", "no search"),
        ("learn a.csv --option iss=2", "no option"),
        ("learn a.csv --formula __import__('os')", "formula cannot be read"),
        ("learn a.csv --scores none.py", "could not be loaded"),
        ("learn a.csv --require age diet --forbid age diet", "also forbidden"),
        ("learn a.csv --require age diet --exclude diet", '"diet"'),
        ("learn a.csv --arc-prior age diet 0.9 --exclude diet", '"diet"'),
        ("learn a.csv --arc-prior age diet high", "probability"),
        ("learn a.csv --seed -1", "seed"),
        ("learn a.csv --start none.txt", "cannot be opened"),
        ("learn a.csv --bootstrap 0", "replicates"),
        ("learn a.csv --bootstrap-kind rows", "--bootstrap 200"),
        ("learn a.csv --score aic --arc-probabilities", "how probable"),
        ("learn a.csv --estimator best", "no estimator"),
        ("learn a.csv --out stability.csv", "needs --bootstrap"),
        ("learn a.csv --with-rows --out a.html", "project file"),
        ("learn a.csv --out a.pptx", "not known from its name"),
        ("learn a.csv --out none/a.html", "no folder"),
        ("learn a.csv --out ./a.csv", "is an input"),
        ("learn a.csv --out clinic.csv", "--force"),
        ("learn a.csv --out a.csv --force", "is an input"),
        ("learn a.csv --bootstrap 2 --bootstrap-kind posterior", "no kind of bootstrap"),
        ("learn a.csv --effect smoker height", 'names "height", but the nodes are'),
        ("learn a.csv --effect smoker visits --compare smoker no often", 'no level "often"'),
        ("learn a.csv --effect age visits --compare age 40 old", "is a number"),
        ("learn a.csv --subgroups age", "need --effect"),
        ("learn a.csv --out a.total.csv", "needs --effect"),
        ("run a.csv", "no bnengine project"),
        ("app --port 70000", "1 to 65535"),
    ],
)
def test_a_refusal_is_one_line_and_status_2(line, message, capsys, folder):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main(line.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_another_name_for_the_input_is_no_way_to_lose_it(capsys):
    os.link("a.csv", "same.csv")
    assert main(["learn", "a.csv", "--out", "same.csv"]) == 2
    assert "is an input" in capsys.readouterr().err


def test_an_earlier_output_is_replaced_and_an_edited_one_only_by_force(bnengine):
    for _ in range(2):
        bnengine("learn a.csv --out m.methods.txt --out s.csv")
    Path("m.methods.txt").write_text("My own words.")
    assert main(["learn", "a.csv", "--out", "m.methods.txt"]) == 2
    bnengine("learn a.csv --out m.methods.txt --force")
    assert "We analysed" in Path("m.methods.txt").read_text("utf-8")


def test_files_are_masked_unless_told_otherwise_and_the_terminal_never(bnengine):
    table = pd.read_csv("a.csv")
    table.loc[0, "diet"] = "fruit only"
    table.to_csv("b.csv", index=False)
    assert "fruit only" in bnengine("learn b.csv --out masked.R")
    bnengine("learn b.csv --out open.R --no-masking")
    assert ["fruit only" in Path(name).read_text() for name in ("masked.R", "open.R")] == [
        False,
        True,
    ]


def test_other_data_must_have_the_columns_that_have_settings(bnengine, capsys):
    bnengine("learn a.csv --forbid age diet --out a.bnproject")
    pd.read_csv("a.csv").drop(columns="diet").to_csv("b.csv", index=False)
    assert main(["run", "a.bnproject", "--data", "b.csv", "--other-data"]) == 2
    assert 'these data lack: "diet"' in capsys.readouterr().err


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signal")
@pytest.mark.parametrize("module", ["numpy", "pandas.core.frame", "numba", "bnengine.cli.commands"])
def test_ctrl_c_during_an_import_gives_no_traceback(module):
    line = "-X importtime -m bnengine learn a.csv --bootstrap 100000"
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, *line.split()]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if f" {module}" in line)
        process.send_signal(signal.SIGINT)
        rest = [line for line in process.stderr if not line.startswith("import time")]
    assert (process.returncode, rest) == (130, [])


def test_a_terminal_gets_a_progress_bar(bnengine, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    assert bnengine("learn a.csv --json")["optimal"]
    assert "%|" in terminal.getvalue()


def test_a_terminal_is_told_when_it_waits_for_the_compiler(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    with progress_bar():
        assert "Compiling" not in terminal.getvalue()
        numba.njit(lambda: 1)()
    assert "Compiling" in terminal.getvalue()


def test_help_lists_the_scores_and_suffixes(capsys):
    with pytest.raises(SystemExit):
        main(["learn", "--help"])
    assert {*all_scores(), *OUTPUTS} <= set(capsys.readouterr().out.split())


def test_an_ascii_terminal_works_and_no_slow_library_is_loaded():
    pd.read_csv("a.csv").rename(columns={"age": "Größe\x1b[2J"}).to_csv("b.csv", index=False)
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "bnengine", "learn", "b.csv", "--out", "b.dot"],
        env=os.environ | {"PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "ascii", "LC_ALL": "C"},
        capture_output=True,
        check=True,
    )
    assert rb"Gr\xf6\xdfe\x1b[2J -> " in done.stdout
    assert "Größe" in Path("b.dot").read_text("utf-8")
    loaded = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    slow = {
        "streamlit",
        "statsmodels",
        "scipy.stats",
        "networkx",
        "pyvis",
        "highspy",
        "jinja2",
        "matplotlib",
    }
    assert not loaded & slow


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such locale")
def test_names_and_files_with_accents_work_in_an_ascii_locale():
    pd.read_csv("a.csv").rename(columns={"age": "体重"}).to_csv("données.csv", index=False)
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    environment = os.environ | ascii_only | {"PYTHONPATH": str(ROOT)}
    line = "learn données.csv --family 体重=gaussian --require diet 体重 --title Étude --out r.html"
    for arguments in (
        ["-m", "bnengine", *line.split(), "--out", "again.py"],
        ["again.py", "données.csv"],
    ):
        subprocess.run([sys.executable, *arguments], env=environment, check=True)
    report = Path("r.html").read_text("utf-8")
    assert all(text in report for text in ("Étude", "données.csv", "diet → 体重"))


def test_guessed_families_are_named(bnengine):
    pd.read_csv("a.csv").assign(q1=lambda rows: rows.index % 4).to_csv("b.csv", index=False)
    remark = 'Taken for Multinomial by a guess, which --family overrides: "q1".'
    assert remark in bnengine("learn b.csv")
    assert "by a guess" not in bnengine("learn b.csv --family q1=multinomial")
