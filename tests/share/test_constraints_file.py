import pytest

from bnengine import Constraints, InputError
from bnengine.share.exchange.constraints import ArcListError, read_constraints, write_constraints

NODES = ["=1+1", "A&E, visits", "Größe", 'say "x"', "a:b|c", "NA"]


def test_every_kind_of_rule_survives_with_awkward_names():
    a, b, c, d, e, f = NODES
    rules = Constraints([(a, b), (b, a)], [(c, d)], [[e, c], [d]], [f], {a: 0, d: 2}, 3)
    content = write_constraints(rules).decode("utf-8-sig")
    assert read_constraints(content, NODES) == rules
    assert ",=1+1" not in content


def test_no_rules_survive_too():
    assert (
        read_constraints(write_constraints(Constraints()).decode("utf-8-sig"), []) == Constraints()
    )


def test_a_file_typed_in_a_spreadsheet():
    text = "Rule;To;From;Number\r\nForbid; a ;b\r\n\r\ntier;b;;20\r\ntier;a;;10\r\n;;;\r\n"
    assert read_constraints(text, "ab") == Constraints([("b", "a")], tiers=["a", "b"])


def test_a_list_saved_by_r_needs_to_be_told_what_it_is():
    text = '"","from","to"\n"1","a","b"\n"2","b","a"\n'
    with pytest.raises(ArcListError):
        read_constraints(text, "ab")
    assert read_constraints(text, "ab", "forbid").blacklist == (("a", "b"), ("b", "a"))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("ban,a,b,", 'Row 2: There is no rule "ban"'),
        ("forbid,a,,", "Row 2: An arc needs"),
        ("tier,,a,first", 'whole number, but has "first"'),
        ("no_parents,a,,", 'under "to"'),
        ("max_parents,,a,1\nmax_parents,,a,2", "Row 3: An earlier row"),
        ("forbid,a,zz,", 'names "zz"'),
        ("require,a,b,\nrequire,b,a,", "cycle"),
    ],
)
def test_refusals_name_the_cause(rows, message):
    with pytest.raises(InputError, match=message):
        read_constraints(f"rule,from,to,number\n{rows}", "ab")


@pytest.mark.parametrize("text", ["", "a,b\n1,2"])
def test_another_kind_of_file_is_refused(text):
    with pytest.raises(InputError, match="first row"):
        read_constraints(text, "ab")
