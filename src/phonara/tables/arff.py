"""Weka's ARFF, dense or sparse. SciPy's reader takes no string attribute, so no person's id."""

import io
import re
from collections.abc import Iterator

from phonara.core.errors import PhonaraError
from phonara.tables.grid import Grid, check_size

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|[,{{}}]|%.*|[^\s,{{}}%]+")


def is_arff(text: str) -> bool:
    lines = (line.strip() for line in io.StringIO(text[: 2**20], newline=None))
    first = next((line for line in lines if line and not line.startswith("%")), "")
    return first.casefold().startswith("@relation")


def read_arff(text: str, source: str) -> Grid:
    check_size(source, cells=text.count(","))
    lines = enumerate((line.strip() for line in io.StringIO(text, newline=None)), 1)
    names, omitted = _read_attributes(lines, source)
    grid = Grid([], [], names=names, separator=",")
    for number, line in lines:
        tokens = [token for token in _TOKEN.findall(line) if not token.startswith("%")]
        if not tokens:
            continue
        check_size(source, cells=len(names) * len(grid.rows), columns=len(names))
        if tokens[0] == "{":
            grid.rows.append(_sparse_row(tokens, omitted, f"{source}, line {number}"))
        else:
            weight = tokens.index("{") if "{" in tokens else len(tokens)
            grid.rows.append(_values(tokens[:weight]))
        grid.lines.append(number)
    return grid


def _read_attributes(lines: Iterator[tuple[int, str]], source: str) -> tuple[list[str], list[str]]:
    """The names, and the value that a sparse row means by leaving each one out."""
    names: list[str] = []
    omitted: list[str] = []
    for _, line in lines:
        if line.casefold().startswith("@data"):
            return names, omitted
        if attribute := _ATTRIBUTE.match(line):
            names.append(_values([attribute[1]])[0])
            labels = _values(_TOKEN.findall(attribute[2])) if attribute[2][0] == "{" else []
            omitted.append(labels[0] if labels else "0")
    raise PhonaraError(f"{source}: this ARFF file has no @data line. Save it from Weka again.")


def _sparse_row(tokens: list[str], omitted: list[str], place: str) -> list[str]:
    row = list(omitted)
    try:
        values = _values(tokens[: tokens.index("}")])
        for index, value in zip(values[::2], values[1::2], strict=True):
            row[int(index)] = value
    except (ValueError, IndexError):
        raise PhonaraError(
            f"{place}: a sparse row must read {{index value, ...}}, with the indices of declared "
            "attributes. Save the file from Weka again."
        ) from None
    return row


def _values(tokens: list[str]) -> list[str]:
    return [
        re.sub(r"\\(.)", r"\1", token[1:-1]) if token[0] in "'\"" else token
        for token in tokens
        if token not in (",", "{", "}")
    ]
