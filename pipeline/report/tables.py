"""A table of the report, and its CSV and LaTeX files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from annotation.sheets import write_csv

Cell = str | int | float | None

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
_LATEX |= {"[": "{[}", "*": "{*}"}  # at the start of a row, these would belong to the \\ before


class Fine(float):
    """Shown with three decimals."""


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    note: str = ""

    def save(self, folder: Path) -> None:
        columns = [[row[i] for row in self.rows] for i in range(len(self.columns))]
        write_csv(pa.table(columns, names=self.columns), folder / f"{self.name}.csv")
        head, *body = _latex_row(self.columns), *map(_latex_row, self.rows)
        lines = [rf"\begin{{tabular}}{{l{'r' * (len(self.columns) - 1)}}}", r"\toprule", head]
        lines += [r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""]
        (folder / f"{self.name}.tex").write_text("\n".join(lines), encoding="utf-8")


def show(cell: Cell) -> str:
    if isinstance(cell, str) or cell is None:
        return "-" if cell is None else cell
    return format(cell, {int: ",", Fine: ".3f"}.get(type(cell), ".2f"))


def span(interval: list[float]) -> str:
    return f"[{interval[0]:.2f}, {interval[1]:.2f}]"


def _latex_row(row: Sequence[Cell]) -> str:
    return " & ".join(_latex(show(cell)) for cell in row) + r" \\"


def _latex(text: str) -> str:
    return re.sub(r"[\\~^<>|\[*&%$#_{}]", lambda m: _LATEX.get(m[0], f"\\{m[0]}"), text)
