"""What the names of columns and levels say about them."""

import re
from collections.abc import Sequence
from functools import lru_cache


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


_WORD, _HUMP = re.compile(r"[^\W\d_]+"), re.compile(r"(?<=[a-z])(?=[A-Z])")
_REMEMBERED = 2048
"""Every clue asks about every name."""

IDENTIFIER = vocabulary(
    "id ids uid uuid pid mrn seqn identifier serial eartag subjid usubjid patid caseid rowid "
    "rownames unnamed phone email address surname forename firstname lastname initials ssn guid "
    "nhsno passport telephone mobile barcode"
)
_NAME_PARTS = vocabulary(
    "name names first last middle full given family maiden owner patient participant respondent "
    "person client child mother father head hh household contact doctor nurse of s"
)
_PERSONAL = vocabulary(
    "surname forename firstname lastname fullname initials nom prénom nombre apellido nome "
    "vorname nachname"
)
_GLUED_ID = re.compile(
    r"\w*(case|pat|patient|pt|subj|subject|record|study|sample|person|hh|unique|lab)(id|no|nr|num)"
    r"|id(no|nr|num|code)"
)
_LABELS_A_UNIT = vocabulary("id ids identifier identifiers identification fips")
CLUSTER = vocabulary(
    "farm herd flock pen batch litter barn clinic hospital ward practice centre center site "
    "school village household family cluster psu district county municipality community "
    "postcode zip zipcode postal doctor physician vet inst institution"
)
INDIVIDUAL = vocabulary("patient subject participant person animal record sample case row")
CATEGORY = vocabulary(
    "code region area state country province type category cat class group stage grade status "
    "race ethnicity ethnic breed species sex gender marital occupation education season arm "
    "treatment colour color serotype genotype religion strain birthplace icd"
)
COUNT = vocabulary(
    "count counts n num number cases events visits admissions deaths episodes births children "
    "pregnancies parity eggs worms lesions falls seizures cigarettes partners infections"
)
MEASURE = vocabulary(
    "age weight wt height ht bmi sbp dbp bp pressure pulse temperature temp cholesterol glucose "
    "income cost price score index percent pct year years yrs months weeks days hours minutes "
    "duration time length dose kg cm mm mmhg yield hrs week"
)
DATE = vocabulary("date dob datetime timestamp datum fecha")
_TELLING = CATEGORY | COUNT | MEASURE
_COMPUTED = vocabulary(
    "bmi imc whr egfr map total tot sum ratio rate index percent pct mean average diff difference "
    "change delta gain loss log ln sqrt squared z std"
)
_GLUED = re.compile(r"^type|(?<!life)(?<!full)(?<!part)time$|(days|months|years|yrs|score)$")
NOTES = vocabulary("note notes comment comments remark remarks")
NUMBERED = vocabulary("id code no nr num number name")

NO_ANSWER = (
    r"missing|unknown|unk|not known|don.?t know|do not know|dk|not sure|unsure|refused|declined"
    r"|no (?:answer|response|data)|prefer not to (?:say|answer)|unspecified"
    r"|not (?:stated|recorded|reported|available|answer|answered|specified|ascertained|done)"
    r"|inconnue?|ne sait pas|unbekannt|wei(?:ß|ss) nicht|keine angabe|desconocido|no sabe|ignorado"
)
_NO_ANSWER = re.compile(
    rf"(-?\d+ ?[.):=-]? ?)?({NO_ANSWER})(( ?[/,] ?| or )({NO_ANSWER}))*|\?+|-9+|99+|\(\.\)",
    re.IGNORECASE,
)

_DESIGN_ROLES = {
    "weight": r"(.* )?((sampl\w*|survey|svy|design|ipt?w?|p) ?(weights?|wt|wgt)|ipt?w|ipcw)( .*)?",
    "frequency": r"freq|frequency|fweight",
    "person-time": r"(.* )?((person|animal|cow|patient) ?(time|years|yrs|months|days)|at risk"
    r"|pyears|pyrs|follow ?up (time|years|months|days))",
}
ABSENT = vocabulary(
    "no n false neg negative - control controls ctrl absent never none healthy alive survived "
    "censored placebo normal well susceptible benign intact 0 nein non nee nej não"
)
PRESENT = vocabulary(
    "yes y true pos positive + case cases present ever dead died death diseased disease ill sick "
    "infected cancer malignant exposed treated affected"
)


def words(name: str) -> list[str]:
    """
    >>> words("wormCount_2"), words("PatientID")
    (['worm', 'count'], ['patient', 'id'])
    """
    return phrase(name).split()


@lru_cache(_REMEMBERED)
def phrase(name: str) -> str:
    """Its words with a space between them, for a pattern to match."""
    return " ".join(_WORD.findall(_HUMP.sub(" ", name).casefold()))


def is_no_answer(level: str) -> bool:
    """True of "unknown", "9. Don't know/refused" and "?"."""
    return bool(_NO_ANSWER.fullmatch(level.strip()))


def names_identifier(name: str) -> bool:
    parts = words(name)
    ends = parts[:1] + parts[-1:]
    registers = INDIVIDUAL | {"nhs", "security", "insurance", "chart", "study", "registration"}
    numbered = len(parts) > 1 and parts[-2] in registers and parts[-1] in NUMBERED
    marked = IDENTIFIER.intersection(ends) or any(map(_GLUED_ID.fullmatch, ends))
    return numbered or names_person(name) or bool(marked)


def names_person(name: str) -> bool:
    """True of "surname" and "patient_name", but not of "drug_name"."""
    parts = words(name.rpartition("/")[2])
    return (parts[-1:] in (["name"], ["names"]) and _NAME_PARTS.issuperset(parts)) or (
        len(parts) == 1 and parts[0] in _PERSONAL
    )


def names_date(name: str) -> bool:
    parts = words(name)
    return bool(DATE.intersection(parts)) or any(part.endswith("date") for part in parts)


def names_birth(name: str) -> bool:
    """Of a column of dates: "dob", "born" and "birthdat"."""
    return bool(re.search(r"birth|born|\b(dob|bi|bdate)\b|bth|naiss|nac|nasc|geb", phrase(name)))


def names_death_date(name: str) -> bool:
    return bool(re.search(r"death|died|dead|dth|\bdod\b|deces|décès|obito|defunc", phrase(name)))


def names_exit(name: str) -> bool:
    """Of a column of dates: "last_seen", "exitdat" and "dox", which end a follow-up."""
    ends = r"exit|last|cens|follow|outcome|discharge|\b(dox|ex|end|stop|out|fu)( ?date?)?\b"
    return bool(re.search(ends, phrase(name)))


def names_age(name: str) -> bool:
    return bool(re.search(r"\b(age|edad|idade|âge|alter)\b|age(yr|year|mo)", phrase(name)))


def names_measure(name: str) -> bool:
    return telling_word(name) in MEASURE


def names_amount(name: str) -> bool:
    return telling_word(name) in MEASURE | COUNT - NUMBERED


def names_computed(name: str) -> bool:
    """True of "BMI", "total_score" and "weight change"."""
    return bool(_COMPUTED.intersection(words(name)))


@lru_cache(_REMEMBERED)
def telling_word(name: str) -> str:
    """The last one decides: "age group" is a category, and "group age" a measurement."""
    parts = words(name)
    if "n" in parts[:1] or parts[:2] == ["number", "of"]:
        return "count"
    parts = [glued[0] if (glued := _GLUED.search(part)) else part for part in parts]
    telling = [part for part in parts if part in _TELLING]
    return telling[-1] if telling and parts[-1] != "size" else ""


def labels_identifier(label: str) -> bool:
    """True of the variable labels "Village ID" and "State FIPS code"."""
    return bool(_LABELS_A_UNIT.intersection(words(label)[-2:]))


def labels_amount(label: str) -> bool:
    """True of "Years of schooling", which keeps a column "school" from passing for a cluster."""
    return bool((COUNT | MEASURE | {"grade"}).intersection(words(label)) - NUMBERED)


def names_cluster(name: str) -> bool:
    """True of "farm" and "farm_id", but not of "farm size", "days in hospital" or "age group"."""
    parts = words(name)
    if len(parts) > 1 and parts[-1] in NUMBERED:
        parts.pop()
    measured = (COUNT | MEASURE).intersection(parts)
    alone = parts in (["group"], ["individual"], ["subject"], ["patient"], ["participant"])
    return alone or bool(CLUSTER.intersection(parts[-1:]) and not measured)


def names_code(name: str) -> bool:
    """Whether numbers in this column would be labels, among which text is no fault."""
    return names_identifier(name) or names_cluster(name) or words(name)[-1:] in (["code"], ["icd"])


def names_tally(name: str) -> bool:
    return name.casefold() in ("freq", "frequency", "count", "n")


def design_role(name: str) -> str | None:
    text = phrase(name)
    return next((role for role, form in _DESIGN_ROLES.items() if re.fullmatch(form, text)), None)


def event_comes_first(levels: Sequence[str]) -> bool:
    """Whether these are two levels of which a person would call the first the event.

    Saved analyses and given families rest on this answer: new words go in `levels.unexposed`.
    """
    if len(levels) != 2:
        return False
    first, second = (level.casefold() for level in levels)

    def presence(level: str, other: str) -> int:
        negated = re.match(r"(no|not|non|never)[ _-]", level) or level in (
            f"un{other}",
            f"non{other}",
        )
        present = level in PRESENT or level == f"ab{other}"
        return present - bool(negated or level in ABSENT)

    return presence(first, second) > presence(second, first)
