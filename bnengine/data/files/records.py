"""Tables with several rows for each person, in which what was asked once stands on only one."""

import numpy as np
import pandas as pd

from bnengine.arrays import Bools, Ints
from bnengine.data.files.options import Cells
from bnengine.data.profiling import words
from bnengine.errors import count, listing

_FEWEST_RECORDS = 10


def carry_to_visits(frame: pd.DataFrame, cells: Cells) -> pd.DataFrame:
    """Copy such values to the record's other rows, and drop the rows that held nothing else.

    The record is the first column. REDCap marks its events and repeats; in any other table the
    values have to stand on the first row of nearly every record.
    """
    record = str(frame.columns[0]) if len(frame.columns) else ""
    marks = {
        kind: str(name)
        for name in frame.columns[1:5]
        if (kind := " ".join(words.words(str(name))).removeprefix("redcap "))
        in ("event name", "repeat instrument", "repeat instance")
    }
    is_redcap = "repeat instance" in marks or "redcap_event_name" in marks.values()
    is_redcap = is_redcap or (record == "Record ID" and bool(marks))
    if not (is_redcap or (record and words.names_identifier(record))) or frame[record].hasnans:
        return frame
    if not is_redcap and not (frame.count() <= 0.8 * len(frame)).any():
        return frame
    records, distinct = pd.factorize(frame[record])
    if len(distinct) == len(frame):
        return frame
    filled = {str(name): frame[name].notna().to_numpy() for name in frame.columns[1:]}
    filled = {name: rows for name, rows in filled.items() if name not in marks.values()}
    units = [records]
    if is_redcap:
        once = np.ones(len(frame), bool)
        if "repeat instance" in marks:
            once = frame[marks["repeat instance"]].isna().to_numpy()
        if "event name" in marks and not once.all():
            units.append(
                pd.factorize(pd.MultiIndex.from_frame(frame[[record, marks["event name"]]]))[0]
            )
    else:
        once = ~frame[record].duplicated().to_numpy()
    carried, own = {}, np.zeros(len(frame), bool)
    for name, rows in filled.items():
        unit = next((one for one in units if _is_asked_once(rows, once, one)), None)
        if unit is not None and (is_redcap or _is_asked_of_all(rows, records)):
            carried[name] = frame[name].groupby(unit).transform("first")
        if name not in carried:
            own |= rows
        elif (
            unit is not records
        ):  # Of an event, and so at home on its row if nothing repeats there.
            own |= rows & (np.bincount(units[-1]) == 1)[units[-1]]
    if carried:
        kept = _with_something_to_say(own, records)
        frame = frame.assign(**carried)[kept].reset_index(drop=True)
        dropped = f", and {count(int((~kept).sum()), 'row')} with nothing else went" * (
            not kept.all()
        )
        cells.notes.append(
            f'What stands once for each "{record}" ({listing(carried, 4)}) was copied to all its '
            f"rows{dropped}."
        )
    if (carried or is_redcap) and 2 < len(distinct) <= len(frame) / 1.2:
        cells.found["record"] = record
        cells.notes.append(f'Each "{record}" has several rows, so it is taken as the cluster.')
    return frame


def _is_asked_once(filled: Bools, once: Bools, units: Ints) -> bool:
    return bool(
        filled.any() and not (filled & ~once).any() and np.bincount(units[filled]).max() == 1
    )


def _is_asked_of_all(filled: Bools, records: Ints) -> bool:
    repeated = np.bincount(records) > 1
    return bool(repeated[records[filled]].sum() >= max(_FEWEST_RECORDS, 0.8 * repeated.sum()))


def _with_something_to_say(has_own: Bools, records: Ints) -> Bools:
    """The rows with values of their own, and the first of a record that has no such row."""
    kept = has_own.copy()
    first = np.unique(records, return_index=True)[1]
    kept[first[np.bincount(records, has_own) == 0]] = True
    return kept
