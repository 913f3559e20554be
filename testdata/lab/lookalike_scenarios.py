"""Calm that looks like trouble, and loops that are hard to name."""

import scenarios
import traffic_scenarios
from scenario import Scenario as S
from traffic_scenarios import CHAT, LONG, ROOMY

ENGINES = scenarios.ENGINES | traffic_scenarios.ENGINES
ENVIRONMENT = {}
STREAM = {"stream": True, "seconds": 110}
DRAIN = {"on_timeout": "drain"}


def blip(base: float, peak: float, seconds: int) -> tuple:
    return ((0, base), (50, peak), (50 + seconds, base))


SCENARIOS = [
    S("half-stop", "half of the users press stop, at 90% load", seconds=110, seed=11, load=((0, 0.9),), press_stop=0.5),
    S("half-stop-envoy", "the same behind Envoy", seconds=110, seed=12, load=((0, 0.7),), press_stop=0.5, proxy="envoy"),
    S("chat-half-stop", "the same with production lengths", **CHAT | STREAM, seed=13, load=((0, 0.8),), press_stop=0.5),
    S("roomy-half-stop", "the same with no queue", **ROOMY | STREAM, seed=14, load=((0, 0.7),), press_stop=0.5),
    S("blip-close", "a short surge; clients close and retry; it heals", seed=21, seconds=200, load=blip(0.4, 2.8, 10), timeout=8, attempts=3),
    S("blip-drain", "the same without closing", seed=22, seconds=200, load=blip(0.25, 2.8, 10), timeout=8, attempts=2, **DRAIN),
    S("chat-blip-close", "a short surge with production lengths", **CHAT, seed=23, load=blip(0.5, 3, 10), timeout=10, attempts=3),
    S("chat-blip-envoy", "the same, and Envoy retries", **CHAT, seed=24, load=blip(0.5, 3, 10), proxy_options={"retries": 2, "timeout": 10}),
    S("roomy-blip-close", "a short surge with no queue", **ROOMY | {"seconds": 210}, seed=25, load=blip(0.5, 3, 12), timeout=15, attempts=3),
    S("roomy-blip-drain", "the same without closing", **ROOMY | {"seconds": 210}, seed=26, load=blip(0.3, 3, 12), timeout=18, attempts=2, **DRAIN),
    S("batch-joins", "48 closed-loop clients join light traffic", seed=31, load=((0, 0.2),), closed_loop=(50, 140, 48)),
    S("chat-batch-joins", "64 join, with production lengths", **CHAT | {"seconds": 170}, seed=32, load=((0, 0.25),), closed_loop=(50, 140, 64)),
    S("roomy-batch-joins", "100 join, with no queue", **ROOMY | {"seconds": 170}, seed=33, load=((0, 0.2),), closed_loop=(50, 140, 100)),
    S("stays-slow", "the GPU is at half speed for five minutes, with no queue", seed=41, seconds=420, load=((0, 0.3),), output=((0, 32),),
      faults=((60, {"slowdown": 2}), (360, {}))),
    S("long-loop-drain", "long prompts; clients retry without closing", **LONG | {"seconds": 260}, seed=51, load=blip(0.65, 2.6, 22), timeout=15, attempts=3, **DRAIN),
    S("chat-loop-drain-30s", "clients retry after 30 s without closing", **CHAT | {"seconds": 330}, seed=52, load=blip(0.7, 2.6, 35), timeout=30, attempts=3, **DRAIN),
    S("roomy-loop-drain-4", "no queue, and four tries without closing", **ROOMY | {"seconds": 260}, seed=53, load=blip(0.5, 2.6, 22), timeout=16, attempts=4, **DRAIN),
]
