"""Times calls against each other on a machine whose speed drifts."""

from collections.abc import Callable, Iterator
from itertools import islice
from statistics import fmean
from time import perf_counter
from typing import Any, NamedTuple

WARM_UP = 3  # steps that load kernels and build indexes


class Contender(NamedTuple):
    step: Callable[[Any], Any]
    inputs: Iterator[Any]
    """Making these is not timed."""
    prepare: Callable[[], Any] = lambda: None


class Timing(NamedTuple):
    milliseconds: float
    """The mean of a step."""
    answers: list[Any]
    """That of the last step of each round."""


def race(contenders: dict[Any, Contender], steps: int, rounds: int = 3) -> dict[Any, Timing]:
    """Each takes its steps in turn, round after round, so that all meet the same conditions."""
    seconds = {name: [] for name in contenders}
    answers = {name: [] for name in contenders}
    for turn in range(rounds):
        for name, (step, inputs, prepare) in contenders.items():
            prepare()
            for given in islice(inputs, steps + (0 if turn else WARM_UP)):
                start = perf_counter()
                answer = step(given)
                seconds[name].append(perf_counter() - start)
            answers[name].append(answer)
    return {name: Timing(1000 * fmean(seconds[name][WARM_UP:]), answers[name]) for name in seconds}
