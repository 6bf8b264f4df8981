"""On NCCL, reference and solution take turns. A call lasts as long as its slowest rank."""

import dataclasses

from ..contract import Baseline, Stop, Timing
from ..contract.protocol import MAX_ROUNDS
from ..judge.rounds import Reading, Round, summarise
from ..messages import Question
from .contest import Contest
from .problem import Call

_METHOD = "events on the slowest rank, all streams synchronised, cold L2"


def measure(contest: Contest) -> Timing:
    case, rounds = Question("", str(contest.world), (), False, False, 0), []
    for _ in range(MAX_ROUNDS):
        theirs, ours = contest.play(contest.unforeseeable(), timed=True)
        rounds.append(Round(case, slowest(ours), slowest(theirs)))
    contest.checks.add("timing")
    return dataclasses.replace(summarise(rounds, Baseline.EAGER, queued=False), method=_METHOD)


def slowest(calls: list[Call]) -> Reading:
    laps = [call.lap for call in calls if call.lap and call.lap.milliseconds > 0]
    if len(laps) < len(calls):
        raise Stop("impossible_time", "a rank reports that its call took no time")
    return Reading(max(laps, key=lambda lap: lap.milliseconds), outside_ms=0.0)
