"""How a result shows itself in a notebook."""

from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING

from phonara.core.errors import Finding
from phonara.core.prose import without_bidi_controls

if TYPE_CHECKING:
    import pandas as pd


def summary_html(title: str, *parts: "str | pd.DataFrame", findings: Iterable[Finding] = ()) -> str:
    """A bold line, then paragraphs and tables, then the warnings. All text is escaped."""
    warnings = "".join(
        f"<li><code>{escape(each.code)}</code> {escape(each.message)}</li>"
        for each in findings
        if each.level == "warning"
    )
    body = "".join(
        f"<p>{escape(part)}</p>"
        if isinstance(part, str)
        else part.to_html(index=False, max_rows=30, max_cols=14, na_rep="", border=0)
        for part in parts
    )
    # MathJax would take a column named $x$ for a formula.
    return without_bidi_controls(
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(title)}</b></p>{body}'
        f"{warnings and f'<ul>{warnings}</ul>'}</div>"
    )
