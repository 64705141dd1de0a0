from dataclasses import replace

import pytest

from phonara.core.robustness import Agreement, Robustness, benchmarked
from phonara.tasks import describe_column, find_measure, find_task, speech_tasks

AT_THE_LIMITS = Agreement(20, 1, 0.9, 0.8, 0.6, 0.9, -3, -0.25)


@pytest.mark.parametrize(
    ("change", "is_robust"),
    [
        ({}, True),
        ({"accepted": 0.5, "measured": 0.5}, True),
        ({"measured": 0.89}, False),
        ({"icc": 0.79}, False),
        ({"icc": None}, False),
        ({"bias_sd": -0.26}, False),
        ({"pairs": 19}, False),
    ],
)
def test_one_failed_condition_makes_a_measure_not_robust(change, is_robust):
    conditions = {"room": AT_THE_LIMITS, "telephone": replace(AT_THE_LIMITS, **change)}
    assert Robustness("vowel", "recipe", "vowel", "hnr", conditions).is_robust == is_robust


def test_a_measure_carries_the_figures_of_its_tasks():
    assert find_measure("f0_mean").robustness["vowel"].is_robust
    assert not find_measure("shimmer_local").robustness["vowel"].is_robust
    assert list(find_measure("vowel.a.cpps").robustness) == ["vowel"]
    assert find_measure("vowel.i.f0_mean").robustness == {}
    assert describe_column("duration_s").robustness == {}


@pytest.mark.parametrize("name", speech_tasks())
def test_every_measure_has_figures_of_todays_recipe(name):
    task = find_task(name)
    stored = {(each.measure, each.recipe) for each in benchmarked() if each.task == name}
    needed = {(each.name, task.recipe) for each in task.measures if not each.opt_in}
    assert stored == needed, "Run benchmarks/robustness.py for this task."
