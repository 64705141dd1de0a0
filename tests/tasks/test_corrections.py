"""What an edited TextGrid asks for."""

import pytest

from phonara.core.errors import Rejection
from phonara.tasks.corrections import corrected
from phonara.tasks.segments import Interval, Segments, Tier
from phonara.voice.textgrid import GridTier, TextGrid, parse, serialise

TIERS = (Tier("syllables", ("syllable",)), Tier("pauses", ("pause", "breath")))
SYLLABLES = [Interval(1, 2, "syllable"), Interval(3, 4, "syllable")]
PAUSES = [Interval(2, 3, "pause")]
FOUND = Segments((1, 4), {"syllables": SYLLABLES, "pauses": PAUSES})


def ask(found=FOUND, **edits):
    marks = {"span": [(1, 4, "x")], **FOUND.tiers} | edits
    tiers = [GridTier(name, each) for name, each in marks.items() if each is not None]
    return corrected(parse(serialise(6, tiers)), TIERS, found)


def test_other_words_rounded_times_and_more_tiers_are_no_correction():
    same = {
        "syllables": [(1.0004, 2, "Pa"), (2, 3, " "), (3, 4, 'tɐ "')],
        "pauses": [(2, 3, "P. ")],
    }
    assert ask(**same, notes=[(0, 1, "cough")]) is None
    assert ask(pauses=[(2, 3, "SIL")]) is None
    assert ask(pauses=[(2, 3, "<Br>")]).tiers["pauses"] == [(2, 3, "breath")]
    assert ask(pauses=[(2.002, 3, "p")]).tiers["pauses"] == [(2.002, 3, "pause")]


def test_a_moved_edge_cuts_the_marks_and_one_left_alone_gives_way():
    given = ask(span=[(2.5, 4, "x")], syllables=[*SYLLABLES, (5, 5.5, "x")])
    assert given.span == (2.5, 5.5)
    assert [each[:2] for each in given.tiers["syllables"]] == [(3, 4), (5, 5.5)]
    assert given.tiers["pauses"] == [(2.5, 3, "pause")]


def test_marks_are_found_again_only_for_a_span_that_lacks_them():
    blank = {"syllables": [], "pauses": []}
    assert ask(None, span=[], **blank) is None
    assert ask(None, **blank) == Segments((1, 4))
    assert ask(span=[(2, 4, "x")], **blank) == Segments((2, 4))
    assert ask(span=[(1, 6, "x")]) == Segments((1, 6))
    assert ask(span=[(1, 4.2, "x")]) == Segments((1, 4.2), FOUND.tiers)
    assert ask(**blank) == Segments((1, 4), blank)


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"span": []}, "'span' has 0 intervals with text"),
        ({"span": [(1, 2, "a"), (3, 4, "a")]}, "'span' has 2 intervals"),
        ({"pauses": None, "gaps": PAUSES}, "0 tiers named 'pauses'; its tiers .* 'gaps'"),
        ({"Pauses": PAUSES}, "2 tiers named 'pauses'"),
        ({"pauses": [(2, 3, "cough")]}, "'cough' at 2.00 s.*'pause' and 'breath'"),
        ({"syllables": [(2, 3, "Pause")]}, "'Pause' at 2.00 s"),
        ({"syllables": [(0, 3, "silent"), (3, 6, "sounding")]}, "every interval .* has text"),
    ],
)
def test_a_textgrid_with_no_one_reading_is_refused(edits, message):
    with pytest.raises(Rejection, match=message):
        ask(**edits)


@pytest.mark.parametrize(
    ("tier", "message"),
    [
        (GridTier("span", [(1, 1, "a")], has_points=True), "has points"),
        (GridTier("span", [(1, 3, "a"), (2, 4, "a")]), "overlap .* at 2.00 s"),
        (GridTier("span", [(1, 9, "a")]), "leave the recording"),
    ],
)
def test_a_malformed_tier_is_refused(tier, message):
    with pytest.raises(Rejection, match=message):
        corrected(TextGrid(0, 6, [tier]), (), FOUND)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_textgrid_without_tiers_is_refused(encoding):
    text = 'File type = "ooTextFile"\nObject class = "TextGrid"\n0\n6\n<absent>\n'
    with pytest.raises(Rejection, match="no tiers"):
        parse(text.encode(encoding))
