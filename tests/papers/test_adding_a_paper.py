import phonara

MADE_UP = """
from phonara.papers.paper import Method, Paper, Problem, claims

PAPER = Paper(
    name="made-up",
    citation="A made-up paper about simulated people.",
    claims=claims("Table 1", Problem("simulated", "motor_UPDRS"), "mae", {"MLR": [0.1]}),
    methods={"MLR": Method("mlr")},
    protocol="It splits recordings.",
    protocol_assumed=False,
    folds=(1, 4),
    quick_folds=(1, 4),
    quick_savings="none",
)
"""


def test_a_new_paper_is_one_module(add_module, small_paper):
    add_module("phonara.papers.published", MADE_UP)
    reproduction = phonara.reproduce("made-up")
    (row,) = reproduction.rows
    assert row["claimed"] == 0.1 < row["paper_protocol"] < row["new_people"]
    assert "A made-up paper" in reproduction._repr_html_()
