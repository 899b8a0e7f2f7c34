import pandas as pd

from bnengine.share.exchange.spreadsheet import read_cells, to_csv


def test_formulas_stay_text_and_numbers_stay_numbers():
    frame = pd.DataFrame(
        {
            "=A1": ["@SUM(A1)", " =2", "-1", "+", None],
            "level": pd.Categorical(["+a", "-b", "+a", "Größe", None]),
            "parents": [("=1+1", "b"), (), ("c",), (), ()],
            "score": [-1.5, 2, 3, 4, None],
        },
        index=pd.Index(["=1+1", "b", "c", "d", "e"], name="node"),
    )
    assert to_csv(frame).decode().splitlines() == [
        "\ufeffnode,'=A1,level,parents,score",
        "'=1+1,'@SUM(A1),'+a,\"'=1+1, b\",-1.5",
        "b,' =2,'-b,,2.0",
        "c,-1,'+a,c,3.0",
        "d,+,Größe,,4.0",
        "e,,,,",
    ]


def test_guarded_names_are_read_back():
    names = ["=1+1", "'=1+1", "'plain", "-x", "a,b"]
    text = to_csv(pd.DataFrame({"name": names, "n": 1})).decode("utf-8-sig")
    assert [row[0] for row in read_cells(text)[1:]] == names


def test_an_empty_table_keeps_its_headings():
    assert to_csv(pd.DataFrame(columns=["parent", "child"])) == b"\xef\xbb\xbfparent,child\r\n"
