"""The user's pattern for where a path holds the id, the date and the task."""

import re

from phonara.core.errors import PhonaraError
from phonara.core.spelling import option

_ANY_TEXT = "[^/]+?"
_ANY_DATE = r"(?<!\d)(?:[^/]{4,}?\d|\d+/\d+/\d+)(?!\d)"
_PLAIN_GROUP = re.compile(r"(?<!\\)\((?!\?)")
_MOST_WILDCARDS = 8


def compile_pattern(pattern: str, any_id: str | None = None) -> re.Pattern[str]:
    """A pattern such as `visit*/{id}_{date}`, or a regular expression whose first group is the id.

    The result has the groups `id`, `date`, `yymmdd` and `task`, as far as the pattern names them.

    >>> compile_pattern("visit*/P{id}_*.wav").search("voices/visit1/p07_2.flac")["id"]
    '07'
    """
    pieces = re.split(r"(\{[^\W\d]\w*\}|\*)", pattern.replace("\\", "/"))
    fields = [piece.lower().replace("person", "id") for piece in pieces[1::2]]
    try:
        if not {"{id}", "{date}", "{yymmdd}", "{task}"} & set(fields):
            has_names = "(?P<" in pattern
            regex = pattern if has_names else _PLAIN_GROUP.sub("(?P<id>", pattern, count=1)
        elif len(fields) > _MOST_WILDCARDS:
            raise re.error(f"it has over {_MOST_WILDCARDS} wildcards")
        else:
            forms = {"id": any_id or _ANY_TEXT, "date": _ANY_DATE, "yymmdd": r"\d{6}"}
            forms["task"] = _ANY_TEXT
            groups = {f"{{{name}}}": f"(?P<{name}>{form})" for name, form in forms.items()}
            pieces[-1] = re.sub(r"\.[^\W_]{2,4}$", "", pieces[-1])  # any suffix will do
            pieces[0::2] = map(re.escape, pieces[0::2])
            pieces[1::2] = (groups.get(field, "[^/]*?") for field in fields)
            regex = rf"(?:^|/){''.join(pieces)}(?:\.[^./]*)?$"
        compiled = re.compile(regex, re.IGNORECASE)
        if not {"id", "date", "yymmdd", "task"} & compiled.groupindex.keys():
            raise re.error("it has no {id}")
    except re.error as error:
        raise PhonaraError(
            f"{option('file_pattern', pattern)} cannot be used: {error.msg}. Write the name with "
            "{id} for the id and * for anything else, as in 'P{id}_*' or '{id}/*'."
        ) from None
    return compiled
