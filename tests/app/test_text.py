import pandas as pd
import pytest

from bnengine.errors import count
from bnengine.ui.widgets.text import by_remark, duration, plain


@pytest.mark.parametrize(
    "text", ["blood pressure", "A&E visits", "IL-6", "Größe", 'The arc "a_b" → "c" is wrong: why?']
)
def test_ordinary_words_are_left_alone(text):
    assert plain(text) == text


@pytest.mark.parametrize(
    ("text", "markdown"),
    [
        ("a*b*c", "`a*b*c`"),
        ("see ![x](y)", "see `![x](y)`"),
        ("_a_ :smile: a->b", "`_a_` `:smile:` `a->b`"),
        ("a`b", "`` a`b ``"),
        ("1. dose", r"1\. dose"),
        ("- dose\n# two", r"\- dose `#` two"),
    ],
)
def test_markup_is_disarmed(text, markdown):
    assert plain(text) == markdown


def test_a_remark_is_given_once_for_all_the_names_that_share_it():
    remarks = pd.Series({"b": "too rare", "a*b": "*constant*", "c": "too rare"})
    assert by_remark(remarks) == "- **b, c**: too rare\n- **`a*b`**: `*constant*`"


def test_quantities():
    assert [count(1, "arc"), count(1200, "arc")] == ["1 arc", "1,200 arcs"]
    assert [duration(seconds) for seconds in (0.2, 1.2, 80, 200, 86_400 * 1234)] == [
        "under a second",
        "about 1 second",
        "about 80 seconds",
        "about 3 minutes",
        "about 1,200 days",
    ]
