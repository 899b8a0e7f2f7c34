"""Made-up files as they come from the field, and a study that uses all that they call for."""

import numpy as np
import pandas as pd

from bnengine import Derived, Recode
from bnengine.data.variables import Variables

N = 240


def line_list():
    """As CSV text, with a row of units and two of summaries."""
    rng = np.random.default_rng(0)
    seen = pd.Series(pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 300, N), "D"))
    born = seen - pd.to_timedelta(rng.integers(300, 30_000, N), "D")
    died = (seen + pd.to_timedelta(rng.integers(1, 90, N), "D")).where(rng.random(N) < 0.3)
    crp, signs = rng.lognormal(2.3, 0.7, N).round(1), np.array(["cough", "fever", "rash"])
    table = pd.DataFrame(
        {
            "id": np.arange(1, N + 1),
            "born": born.dt.strftime("%d/%m/%Y"),
            "seen": seen.dt.strftime("%Y-%m-%d"),
            "died": died.dt.strftime("%d%b%Y"),
            "signs": [";".join(signs[rng.random(3) < 0.5]) or "none" for _ in range(N)],
            "crp": np.where(crp < 4, "BDL", np.where(crp < 5, "<5", crp.astype(str))),
            "kg": np.where(rng.random(N) < 0.05, 999, rng.normal(70, 9, N).round(1)),
            "sbp": np.where(rng.random(N) < 0.1, np.nan, rng.normal(125, 9, N).round(1)),
            "pain": rng.choice(["low", "medium", "high"], N),
            "travel": rng.choice(["Travel", ""], N),
        }
    )
    table.loc[7, "signs"] = "fever;leprosy"
    names, rows = table.to_csv(index=False, lineterminator="\n").split("\n", 1)
    return f"{names}\n,,,,,mg/l,kg,mmHg,,\n{rows}Mean,,,,,,70.1,125.2,,\nSD,,,,,,9.1,8.8,,\n"


VARIABLES = Variables(
    exclude=("signs",),
    recodes={
        "kg": Recode(missing=[999]),
        "travel": Recode(blank="no"),
        "sbp": Recode(cuts=[125], blank="missing"),
    },
    derived={
        "age": Derived.time("born", ["seen", "died"]),
        "dead": Derived.recorded("died"),
        "fever": Derived.choice("signs", "fever"),
    },
).with_family("pain", "multinomial")


def visits():
    """A REDCap export with a repeating instrument."""
    lines = ["record_id,redcap_repeat_instrument,redcap_repeat_instance,sex,kg"]
    for record, kg in enumerate(np.random.default_rng(0).normal(65, 3, (20, 3)).round(1)):
        lines.append(f"{record},,,{'FM'[record % 2]},")
        lines += [f"{record},visit,{at + 1},,{one + 9 * (record % 2)}" for at, one in enumerate(kg)]
    return "\n".join(lines) + "\n"


def outbreak():
    """CSV text that version 0.1.0 read, typed and ordered otherwise than is done today."""
    rows = ["age,karno,pain,egg,ill,onset_hour,kg"]
    for at in range(120):
        pain, egg = ("low", "medium", "high")[at * 7 % 11 % 3], at * 5 % 7 < 4
        ill = (at * 3 % 10 < 8) if egg else (at * 3 % 10 < 5)
        kg = 60 + at * 13 % 17 + 9 * (pain == "high") + at % 6
        cells = 20 + at * 17 % 50, 50 + at % 6 * 10, pain, int(egg), int(ill)
        rows.append(",".join(map(str, [*cells, f"{at * 11 % 19}.5" * ill, f"{kg}.5"])))
    return "\n".join([*rows, ",,,,,760.0,8809.0"]) + "\n"
