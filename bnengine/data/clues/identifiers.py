"""Columns that say who, where or which record, and describe nobody's health."""

import re

import numpy as np

from bnengine.data.profiling import words
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.tally import Tally

_FORMS = {
    "e-mail addresses": r"[^@\s]+@[^@\s]+\.\w+",
    "web addresses or files": r"(https?|ftp)://.*|www\..*|.+\.(jpe?g|png|pdf|m4a|mp[34]|docx?)",
    "telephone or registration numbers": r"(?!\d*\.\d+$)(?=(?:\D*\d){9})\+?[\d(][\d ()./-]{8,19}",
    "user or device names": r"\w+\\[\w.]+|(collect|uuid|enketo|imei):\S+|(\d{1,3}\.){3}\d{1,3}",
    "an identifier": r"(?=.*\d)(?=.*[a-f])[\da-f]{8}(-?[\da-f]{4}){2,}",
    "coordinates": r"(point ?\()?-?\d{1,3}\.\d{4,}[,;]? ?-?\d{1,3}\.\d{4,}[-\d. ]*\)?",
}
_ANY_FORM = re.compile("|".join(f"(?:{form})" for form in _FORMS.values()), re.IGNORECASE)
_FULL_NAME = re.compile(r"(?:(?:Dr|Mr|Mrs|Ms|Prof)\.? .+|\w[\w'’-]*,? (?:\w\.? )?\w[\w'’-]*\.?)")
_PEOPLE = words.vocabulary(
    "owner nurse doctor physician vet surgeon clinician provider midwife farmer contact carer "
    "caregiver guardian mother father respondent patient participant person gp"
)
_STAFF = re.compile(
    r"(.* )?(user ?name|log[io]n( name)?|enumerator|interviewer|collector|clerk"
    r"|(submitted|entered|created|modified|updated|collected|recorded|completed|saved) by"
    r"|device ?id|imei|sim ?(serial|id)|subscriber ?id|ip address)( (id|name|code))?|user|device"
)
_COORDINATE = words.vocabulary("lat latitude lon long lng longitude easting northing utm")
# The columns that data-entry programs add, with the marks of their names.
_BOOKKEEPING = re.compile(
    r"__\w+__|_(index|parent_\w+|status|validation_status|tags|submission_\w+|version_?)"
    r"|(redcap_)?repeat[_ ]in(strument|stance)|redcap_survey_identifier|rec_?status|f?key"
    r"|form_?(def_)?version|instance_?(id|name)|review_?state|attachments(present|expected)"
    r"|distribution ?channel|user ?language|duration \(in seconds\)|complete\?( \(\d+\))?",
    re.IGNORECASE,
)


def identifies(column: Profile, found: Tally) -> str | None:
    """What the column holds, in words, if its values point to people or places.

    `found` is its tally. Labels that many rows share, such as farms, are left to the study design.
    """
    name = words.phrase(column.name)
    if column.kind == "number":
        if len(found.values) <= 2:
            return None
        if _locates(name, found):
            return "coordinates"
        if _STAFF.fullmatch(name) and found.whole:
            return "user or device names"
        return "an identifier or row number" if _numbers_rows(column, found) else None
    levels = column.spelled(found.values[:: len(found.values) // 50 + 1])
    levels = [level for level in levels if not words.is_no_answer(level)]
    for what, form in _FORMS.items() if any(map(_ANY_FORM.fullmatch, levels)) else ():
        matching = [level for level in levels if re.fullmatch(form, level, re.IGNORECASE)]
        if len(matching) > len(levels) / 2 and not _are_ranges(matching):
            return what
    if any(level.casefold() in ("no", "n", "false", "none", "never") for level in levels):
        return None  # Whether there is a phone, a doctor or an owner.
    if _STAFF.fullmatch(name) and (name != "device" or len(found.values) > 5):
        return "user or device names"
    full = sum(bool(_FULL_NAME.fullmatch(one)) and one.title() == one for one in levels)
    person = _PEOPLE.intersection(name.split()[-1:]) and full > len(levels) / 2
    return "names of people" if person or words.names_person(column.name) else None


def keeps_books(column: Profile, found: Tally) -> bool:
    """Whether it is about the form and its entry: a version, a status or a counter."""
    if _BOOKKEEPING.fullmatch(column.name):
        return True
    parts = words.words(column.name)
    if parts in (["progress"], ["finished"]):  # Of a questionnaire, which most people finish.
        return column.spelled(found.values[found.counts.argmax()][None]) == ["100"]
    status = {"0", "1", "2", "Incomplete", "Unverified", "Complete"}
    seen = set(column.spelled(found.values[:4]))
    return parts[-1:] == ["complete"] and seen <= status and bool(seen & {"2", "Complete"})


def numbers_units(column: Profile, found: Tally) -> bool:
    """Whether whole numbers count through people who each have a run of rows, as in long form."""
    distinct = len(found.values)
    if distinct < 20 or column.n_missing or np.ptp(found.values) > 3 * distinct:
        return False
    even = found.counts.max() <= 3 * np.median(found.counts) and found.values[0] == 1
    if not (even or np.ptp(found.counts) == 0) or words.names_amount(column.name):
        return False
    return bool(np.count_nonzero(np.diff(column.values)) == distinct - 1)


def _are_ranges(levels: list[str]) -> bool:
    """Bands of income have as many digits as a telephone number."""
    return all(re.fullmatch(r"[\d ,.]*[09]{3} ?- ?[\d ,.]*[09]{3}", level) for level in levels)


def _locates(name: str, found: Tally) -> bool:
    parts = set(name.split())
    if parts & {"gps", "geopoint"}:
        return bool(not found.whole or parts & {"altitude", "precision", "accuracy"})
    in_degrees = not found.whole and np.abs(found.values[[0, -1]]).max() <= 180
    on_a_grid = re.fullmatch(r"[xy] ?(loc|coord\w*)|(loc|coord\w*) [xy]", name)
    spelled_out = on_a_grid or parts & {"latitude", "longitude", "easting", "northing"}
    return bool(spelled_out or (in_degrees and _COORDINATE.intersection(name.split()[-1:])))


def _numbers_rows(column: Profile, found: Tally) -> bool:
    distinct, rows = len(found.values), found.rows
    if not found.whole:
        return False
    named = words.names_identifier(column.name) or words.labels_identifier(column.label)
    unit = words.names_cluster(column.name) and not words.labels_amount(column.label)
    own = words.INDIVIDUAL.intersection(words.words(column.name)[-1:]) and distinct == rows
    if (named or own or (unit and found.values[0] > 0)) and distinct > rows / 2:
        return True
    if words.names_measure(column.name) or found.values[0] < 0:
        return False
    long = found.values[-1] >= 100_000 and not words.names_amount(column.name)
    return (distinct >= 0.9 * rows and _never_collide(found)) or (long and _are_long_labels(found))


def _never_collide(found: Tally) -> bool:
    """Measurements that lay as close together would often be equal. Numbers handed out are not."""
    rows = found.rows
    room = max(2 * (found.quantile(0.75) - found.quantile(0.25)), 1)
    expected = rows + room * np.expm1(-rows / room)
    return bool(expected >= 7 and rows - len(found.values) <= expected / 10)


def _are_long_labels(found: Tally) -> bool:
    """Many digits, the same number of them, and none rounded off: no amount is like that."""
    values = found.values[found.values > 0]
    digits = np.floor(np.log10(values)).astype(np.intp) + 1
    usual = int(np.bincount(digits).argmax())
    if (digits == usual).mean() < 0.8 or (values % 10 == 0).mean() > 0.5:
        return False
    own = len(values) > max(0.9 * found.rows, 10)
    return usual >= 8 or (usual >= 6 and own and abs(found.moments()[2]) < 0.5)
