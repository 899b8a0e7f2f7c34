"""One column of text cells, turned into numbers or into tidy levels."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Set
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bnengine.arrays import Floats, Ints
from bnengine.data.files.options import DecimalMarkError, Reading, StrayTextError
from bnengine.data.profiling import numbers, words
from bnengine.data.profiling.profile import profile
from bnengine.errors import listing

_STRETCH = 25
# Past this many, the texts are identifiers or notes, whose spelling does not matter.
_MOST_LEVELS = 5000
_LAKHS = re.compile(r"\d\d?(,\d\d)+,\d{3}")
_UNSEEN = re.compile(r"[\x00\u200b\ufeff\u00ad]")


def sample(cells: pa.ChunkedArray) -> list[str]:
    """The distinct cells of 20 stretches along a column."""
    starts = range(0, len(cells), max(len(cells) // 20, _STRETCH))
    if len(cells) < 50_000:  # Taking rows joins the chunks, which only a short column can afford.
        rows = np.add.outer(np.array(starts, int), np.arange(_STRETCH)).ravel()
        some = cells.take(rows[rows < len(cells)])
    else:
        stretches = [chunk for start in starts for chunk in cells[start : start + _STRETCH].chunks]
        some = pa.chunked_array(stretches, cells.type)
    spread = some.unique().to_pylist()
    return [text for text in spread if text and text not in numbers.MISSING_NUMBER]


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", _UNSEEN.sub("", text)).strip()


@dataclass
class Cleaner:
    """`decimal` is the file's mark, for a column that shows none; None if that is in doubt.

    `hits` counts the cells that each of the reading's missing codes has matched.
    """

    name: str
    reading: Reading
    decimal: str | None
    place: Callable[[int], str]
    notes: list[str] = field(default_factory=list)
    hits: Counter[str] = field(default_factory=Counter)
    worded_gaps: Set[str] = frozenset()

    def clean(self, cells: pa.ChunkedArray) -> "pd.Series[Any]":
        """`cells` are trimmed, and null where blank."""
        if self.name in self.reading.as_text:
            return _text(cells)
        if self.reading.missing:
            self.hits.update(
                {code: pc.sum(pc.equal(cells, code)).as_py() or 0 for code in self.reading.missing}
            )
            cells = _without(cells, set(self.reading.missing))
        some = sample(cells)
        lakhs = self.reading.edition == 1 and any(map(_LAKHS.match, some))
        if lakhs or (some and not any(map(numbers.is_number, some))):
            return self._levels(cells)
        self.decimal = self.reading.decimal or numbers.evident_decimal(some) or self.decimal
        values: Floats | pd.Series[Any] | None = self._plain_numbers(cells)
        if values is None:
            values = self._plain_numbers(_without(cells, numbers.MISSING_NUMBER))
        if values is None:
            values = self._written_numbers(cells.combine_chunks().dictionary_encode())
        if values is None:
            return self._levels(cells)
        if isinstance(values, pd.Series):
            return values
        if all(map(str.isdigit, some)) and any(len(text) > 15 for text in some):
            return _text(_without(cells, numbers.MISSING_NUMBER))  # Identifiers: keep each digit.
        return pd.Series(_whole_if_possible(values), copy=False)

    def _plain_numbers(self, cells: pa.ChunkedArray) -> Floats | None:
        """The quick way, for numbers with nothing but a decimal mark in them."""
        values, done = np.empty(len(cells)), 0
        for chunk in cells.chunks:
            if self.decimal != ".":
                if pc.match_substring(chunk, ".").true_count:
                    return None
                chunk = pc.replace_substring(chunk, ",", ".") if self.decimal else chunk
            try:
                values[done : done + len(chunk)] = chunk.cast(pa.float64())
            except pa.ArrowInvalid:
                return None
            done += len(chunk)
        return None if np.isinf(values).any() else values

    def _written_numbers(self, coded: pa.DictionaryArray) -> "Floats | pd.Series[Any] | None":
        """None if the column is text. A few texts among numbers are refused, but for limits."""
        texts, codes = coded.dictionary, np.asarray(coded.indices.fill_null(-1))
        values = numbers.parse(texts, self.decimal or ".")
        unread = np.flatnonzero(np.isnan(values))
        written = texts.take(unread).to_pylist()
        bare = pa.array([numbers.bare(tidy(text)) for text in written], pa.string())
        values[unread] = numbers.parse(bare, self.decimal or ".")
        worded = np.array([text not in numbers.MISSING_NUMBER for text in written], bool)
        odd = unread[np.isnan(values[unread]) & worded]
        limits = self._limits(texts, codes, values, odd) if len(odd) else {}
        if limits is None:
            return None
        if signs := set(re.findall("[%$€£]", "".join(written))):
            if len(signs) > 1:
                return None
            self.notes.append(f'"{self.name}" was read as numbers, without {listing(signs)}.')
        doubtful = numbers.matches(pa.concat_arrays([texts, bare]), numbers.EITHER_WAY)
        if doubtful.any():
            code = np.append(np.arange(len(texts)), unread)[doubtful.argmax()]
            self._settle(texts[code].as_py(), values[code], int((codes == code).argmax()))
        if not limits:
            return np.asarray(np.append(values, np.nan)[codes])
        # They stay text, so that the analysis knows of them, and can give them another value.
        names = [None if np.isnan(value) else numbers.spell(value) for value in values]
        names = [limits.get(code, name) for code, name in enumerate(names)]
        column = _text(pa.array(names, pa.string()).take(coded.indices))
        if censored := profile(self.name, column).censored:
            self.notes.append(numbers.describe_limits(self.name, censored))
        return column

    def _limits(
        self, texts: pa.Array, codes: Ints, values: Floats, odd: Ints
    ) -> dict[int, str] | None:
        """The `odd` texts by their codes, if all are results such as "<0,5". None for levels."""
        counts = np.bincount(codes + 1, minlength=len(texts) + 1)[1:]
        written = dict(zip(odd.tolist(), texts.take(odd).to_pylist(), strict=True))
        measured = counts[~np.isnan(values)]
        if words.names_code(self.name) or not numbers.are_strays(
            [*written.values()], counts[odd], measured
        ):
            return None
        limits = numbers.beyond_limits([*written.values()], 1)
        if strays := {code: text for code, text in written.items() if text not in limits}:
            raise self._stray_text([*strays.values()], int(np.isin(codes, [*strays]).argmax()))
        return {
            code: numbers.plain_limit(text, self.decimal or ".") for code, text in written.items()
        }

    def _settle(self, text: str, value: float, row: int) -> None:
        if self.decimal is None:
            raise DecimalMarkError(
                f'Column "{self.name}", {self.place(row)}: "{text}" may have a decimal mark or a '
                "thousands separator, and nothing else in the file tells. Choose the decimal mark.",
                text,
            )
        if abs(value) >= 1000:
            mark = "commas" if self.decimal == "." else "points"
            self.notes.append(f'In "{self.name}", {mark} were read as thousands separators.')

    def _stray_text(self, strays: list[str], row: int) -> StrayTextError:
        others = f" So are {listing(strays[1:], 5)}." if len(strays) > 2 else ""
        others = f' So is "{strays[1]}".' if len(strays) == 2 else others
        return StrayTextError(
            f'Column "{self.name}" holds numbers, but "{strays[0]}" on {self.place(row)} is text.'
            f"{others} Correct the file, read such values as missing, or keep the column as text.",
            self.name,
            tuple(strays),
        )

    def _levels(self, cells: pa.ChunkedArray) -> "pd.Series[Any]":
        texts = cells[: 2 * _MOST_LEVELS].unique().drop_null()
        if len(texts) <= _MOST_LEVELS < len(cells):
            texts = cells.unique().drop_null()
        if len(texts) > _MOST_LEVELS:
            return _text(_without(cells, numbers.MISSING))
        written = [tidy(text) for text in texts.to_pylist()]
        missing = numbers.MISSING.intersection(written)
        if _codes_include_na(set(written) - missing):
            missing -= {"NA"}
        self.worded_gaps = missing - {""}
        spellings = defaultdict(list)
        for text in sorted(set(written) - missing):
            spellings[spelling_key(text)].append(text)
        if merged := [same for same in spellings.values() if len(same) > 1]:
            rows: Counter[str] = Counter()
            for found in cells.drop_null().value_counts().to_pylist():
                rows[tidy(found["values"])] += found["counts"]
            for same in merged:
                same.sort(key=rows.__getitem__, reverse=True)  # The commonest names the level.
            told = "; ".join(f'{listing(same)} are one level, "{same[0]}"' for same in merged[:3])
            more = f", and {len(merged) - 3} more like them" if len(merged) > 3 else ""
            # The values of a column with many of them could identify somebody.
            told = f"{told}{more}" if len(spellings) <= 12 else "spellings of a value were merged"
            self.notes.append(f'In "{self.name}", {told}.')
        level = {text: same[0] for same in spellings.values() for text in same}
        levels = pa.array(map(level.get, written), pa.string())
        return _text(cells if levels.equals(texts) else levels.take(pc.index_in(cells, texts)))


def _whole_if_possible(values: Floats) -> Floats | Ints:
    if (values[:_STRETCH] % 1 == 0).all():
        with np.errstate(invalid="ignore"):
            whole = values.astype(np.int64)
        if (whole == values).all():
            return whole
    return values


def spelling_key(text: str) -> str:
    """What the spellings of one level share."""
    if re.fullmatch(r"(?:([a-z])/?\1)+", text, re.IGNORECASE):
        return text  # The genotypes AA, Aa and aa.
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def _codes_include_na(levels: set[str]) -> bool:
    """Among "EU" and "AS", "NA" is one more region or country."""
    codes = all(re.fullmatch("[A-Z]{2,5}", level) for level in levels)
    pairs = [level for level in levels if len(level) == 2 and level not in ("NO", "OK")]
    return codes and any(level[0] != level[1] and level != "AB" for level in pairs)


def _without(cells: pa.ChunkedArray, values: frozenset[str] | set[str]) -> pa.ChunkedArray:
    found = pc.is_in(cells, pa.array(values, cells.type))
    return pc.if_else(found, None, cells) if pc.any(found).as_py() else cells


def _text(cells: pa.ChunkedArray) -> "pd.Series[Any]":
    return pd.Series(cells, dtype="str")
