"""Retry loops on one H100 with long prompts or long timeouts, and three incidents that only resemble a loop."""

from h100_scenarios import ENGINES, ENVIRONMENT, on_h100
from scenario import Scenario

__all__ = ["ENGINES", "ENVIRONMENT", "SCENARIOS"]


def surge(base: float, peak: float, until: int = 60) -> tuple[tuple[int, float], ...]:
    return ((0, base), (40, peak), (until, base))


SCENARIOS: list[Scenario] = [
    on_h100("gpu-long-loop-close", "a surge of long prompts; clients close after 20 s and retry", trace="mooncake", load=surge(0.7, 3.0),
            timeout=20, attempts=3, seconds=220),
    on_h100("gpu-long-loop-drain", "a surge of long prompts; clients retry after 20 s without closing", trace="mooncake", load=surge(0.6, 3.0),
            timeout=20, attempts=3, on_timeout="drain", seconds=220),
    on_h100("gpu-loop-drain-30s", "a 30 s surge; clients retry after 30 s without closing", load=surge(0.65, 2.6, until=70),
            timeout=30, attempts=3, on_timeout="drain", seconds=240),
    on_h100("gpu-blip", "a 12 s surge on a light load; clients close after 20 s and retry once", load=surge(0.35, 2.6, until=52),
            timeout=20, attempts=2, seconds=150),
    on_h100("gpu-batch-joins", "300 patient closed-loop clients join a light load for a minute", load=((0, 0.15),), closed_loop=(40, 100, 300),
            seconds=120),
    on_h100("gpu-half-stop", "healthy load; half of the users press stop", load=((0, 0.7),), stream=True, press_stop=0.5, seconds=70),
]
