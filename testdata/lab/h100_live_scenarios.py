"""For one H100, with on_call.py beside the first: short enough to record in one sitting."""

from workload_scenarios import AGENTS, ENGINES, ENVIRONMENT, REASONING, per_second

__all__ = ["ENGINES", "ENVIRONMENT", "SCENARIOS"]

SCENARIOS = [
    per_second("gpu-agents-remedy", "a burst of new sessions; the cache collapses; stormtop's own command is pasted", **AGENTS, seconds=175, seed=2,
               sessions=((0, 0.21), (40, 1.25), (62, 0.21)), proxy="haproxy", proxy_options={"switches": True, "gated": True}),
    per_second("gpu-reasoning-overload", "long answers; from 60 s demand is above an H200's capacity", **REASONING, seconds=190, load=((0, 2.2), (60, 10.0))),
]
