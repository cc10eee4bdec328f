import pytest

from typebench import ProjectSpec, ResultClass, ThreadMode, prepare, run_single
from typebench.adapters import ADAPTERS
from typebench.adapters.base import Installation
from typebench.engine.collector import Contender
from typebench.engine.processes import usable_cpus
from typebench.engine.trials.base import Observation
from typebench.engine.trials.tuning import race_settings
from typebench.present.work import work_notes


class Scripted:
    """A trial that takes these times, with None for a crash."""

    def __init__(self, stock_s, parallel_s):
        self.times = {False: iter(stock_s), True: iter(parallel_s)}

    def use_workers(self, workers):
        self.workers = workers

    def time(self, _):
        wall_s = next(self.times[self.workers])
        return Observation(ResultClass.CLEAN if wall_s else ResultClass.FAILED_CRASH, wall_s)


@pytest.mark.parametrize(
    ("stock_s", "parallel_s", "chosen"),
    [
        ([4], [7], "stock"),
        ([7], [4], "parallel"),
        ([4, 4], [3.9, 3.9], "stock"),
        ([4.5, 3.8], [4, 4], "stock"),
        ([4, 4], [4.1, 3.5], "parallel"),
        ([4], [None], "stock"),
    ],
)
def test_workers_are_chosen_only_where_they_pay(stock_s, parallel_s, chosen):
    tuning = race_settings(Scripted(stock_s, parallel_s))
    assert (tuning.chosen, tuning.stock_s) == (chosen, min(stock_s))


@pytest.mark.parametrize(
    ("version", "arguments", "offered"),
    [("2.5.0", (), True), ("1.19.0", (), False), ("2.5.0", ("--num-workers=4",), False)],
)
def test_there_is_no_choice_without_workers_or_once_the_user_has_made_it(
    version, arguments, offered
):
    mypy = ADAPTERS["mypy"](Installation("mypy", version, arguments=arguments))
    assert mypy.offers_workers() is offered


@pytest.mark.skipif(len(usable_cpus()) < 2, reason="needs two cores")
def test_the_recorded_choice_is_the_one_that_is_timed(checker, small):
    project = prepare(ProjectSpec(name="small", path=str(small)))
    result = run_single(
        checker("mypy"), "small", ThreadMode.ALL_CORES, 0, 1, 300, prepared=project, memory_runs=0
    )
    assert result.tuning.stock_s
    assert result.tuning.parallel_s
    has_workers = any(word.startswith("--num-workers") for word in result.command)
    assert has_workers is (result.tuning.chosen == "parallel")


@pytest.mark.parametrize(("stock_s", "parallel_s"), [(None, 4), (4, None)])
def test_a_failure_in_the_trial_is_never_dropped(make_run, stock_s, parallel_s):
    trial = Scripted([stock_s], [parallel_s])
    trial.offers_workers = lambda: True
    contender = Contender(trial, make_run("mypy 2.5.0", [1, 1]))
    contender.result.complete = False
    contender.adopt = lambda tuning: setattr(contender.result, "tuning", tuning)
    contender.tune()
    assert contender.result.failed == (stock_s is None)
    assert ("failed with workers" in str(work_notes([contender.result]))) == (parallel_s is None)
