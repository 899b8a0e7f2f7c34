"""What the names of columns and levels say about them."""

import re
from collections.abc import Sequence


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


IDENTIFIER = _vocabulary(
    "id ids uid uuid pid mrn seqn identifier serial eartag subjid usubjid patid caseid rowid "
    "rownames unnamed phone email address surname forename firstname lastname initials"
)
_NAME_PARTS = _vocabulary("name names first last full given family maiden owner")
_LABELS_A_UNIT = _vocabulary("id ids identifier identifiers identification fips")
CLUSTER = _vocabulary(
    "farm herd flock pen batch litter barn clinic hospital ward practice centre center site "
    "school village household family cluster psu district county municipality community "
    "postcode zip zipcode postal doctor physician vet"
)
INDIVIDUAL = _vocabulary("patient subject participant person animal record sample case row")
CATEGORY = _vocabulary(
    "code region area state country province type category cat class group stage grade status "
    "race ethnicity ethnic breed species sex gender marital occupation education season arm "
    "treatment colour color serotype genotype religion strain birthplace icd"
)
COUNT = _vocabulary(
    "count counts n num number cases events visits admissions deaths episodes births children "
    "pregnancies parity eggs worms lesions falls seizures cigarettes partners infections"
)
MEASURE = _vocabulary(
    "age weight wt height ht bmi sbp dbp bp pressure pulse temperature temp cholesterol glucose "
    "income cost price score index percent pct year years yrs months weeks days hours minutes "
    "duration time length dose kg cm mm mmhg yield"
)
DATE = _vocabulary("date dob datetime timestamp datum")
NOTES = _vocabulary("note notes comment comments remark remarks")
NUMBERED = _vocabulary("id code no nr num number name")

_DESIGN_ROLES = {
    "weight": r"(.* )?((sampl\w*|survey|svy|design|ipt?w?|p) ?(weights?|wt|wgt)|ipt?w|ipcw)( .*)?",
    "frequency": r"freq|frequency|fweight",
    "person-time": r"(.* )?((person|animal|cow|patient) ?(time|years|months|days)|at risk|pyears"
    r"|pyrs|follow ?up (time|years|months|days))",
}
_ABSENT = _vocabulary(
    "no n false neg negative - control controls ctrl absent never none healthy alive survived "
    "censored placebo normal well susceptible benign intact 0 nein non nee nej não"
)
_PRESENT = _vocabulary(
    "yes y true pos positive + case cases present ever dead died death diseased disease ill sick "
    "infected cancer malignant exposed treated affected"
)


def words(name: str) -> list[str]:
    """
    >>> words("wormCount_2"), words("PatientID")
    (['worm', 'count'], ['patient', 'id'])
    """
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def names_identifier(name: str) -> bool:
    parts = words(name)
    numbered = len(parts) == 2 and parts[0] in INDIVIDUAL and parts[1] in NUMBERED
    personal = parts[-1:] == ["name"] and _NAME_PARTS.issuperset(parts)
    return numbered or personal or bool(IDENTIFIER.intersection(parts[:1] + parts[-1:]))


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
    phrase = " ".join(words(name))
    return next((role for role, form in _DESIGN_ROLES.items() if re.fullmatch(form, phrase)), None)


def event_comes_first(levels: Sequence[str]) -> bool:
    """Whether these are two levels of which a person would call the first the event."""
    if len(levels) != 2:
        return False
    first, second = (level.casefold() for level in levels)

    def presence(level: str, other: str) -> int:
        negated = re.match(r"(no|not|non|never)[ _-]", level) or level in (
            f"un{other}",
            f"non{other}",
        )
        present = level in _PRESENT or level == f"ab{other}"
        return present - bool(negated or level in _ABSENT)

    return presence(first, second) > presence(second, first)
