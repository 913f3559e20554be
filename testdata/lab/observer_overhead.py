"""observer_overhead.py PROFILE PORT OBSERVER_DIR: compares stock and observed engines, each freshly started, in the order ABBA BAAB ABBA.

The stand-in GPU's sleep hides work on the CPU, so each engine is also run with steps that take no time.
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import aiohttp

from record import Engine, promote, ready, stop

ORDER = "ABBABAABABBA"  # A is stock
STREAMS, TOKENS = 16, 62
NO_GPU = {"step_ms": 0, "per_seq_ms": 0, "prefill_us": 0}


def scheduler_cpu_seconds(group: int) -> float:
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            name, rest = stat.read_text().rsplit(")", 1)
        except OSError:
            continue
        fields = rest.split()
        if int(fields[2]) == group and ("EngineCor" in name or "schedul" in name):
            return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    raise SystemExit("no scheduler process")


async def load(engine: Engine, http: aiohttp.ClientSession, rounds: int) -> tuple[float, float, float]:
    """Returns tokens a second, the 95th percentile of latency, and the scheduler's CPU microseconds a token."""
    body = {"model": "lab", "messages": [{"role": "user", "content": "Go on."}], "max_tokens": TOKENS}
    latencies: list[float] = []

    async def stream() -> None:
        for _ in range(rounds):
            sent = time.monotonic()
            async with http.post(engine.url + "/v1/chat/completions", json=body, raise_for_status=True) as response:
                await response.read()
            latencies.append(time.monotonic() - sent)

    began, cpu = time.monotonic(), scheduler_cpu_seconds(engine.process.pid)
    await asyncio.gather(*(stream() for _ in range(STREAMS)))
    tokens, cpu = len(latencies) * TOKENS, scheduler_cpu_seconds(engine.process.pid) - cpu
    return tokens / (time.monotonic() - began), statistics.quantiles(latencies, n=20)[-1], cpu / tokens * 1e6


async def measure(profile: str, port: int, observed: bool) -> tuple[float, float, float]:
    with tempfile.TemporaryDirectory() as work:
        journal = Path(work, "observer.jsonl")
        os.environ["STORMTOP_JOURNAL"] = str(journal) if observed else ""
        engine = Engine(profile, port, Path(work))
        try:
            promote(engine.process)
            async with aiohttp.ClientSession() as http:
                await ready(http, engine.url + "/health")
                await load(engine, http, rounds=1)
                throughput, p95, _ = await load(engine, http, rounds=4)
                engine.set_timing(NO_GPU)
                _, _, cpu = await load(engine, http, rounds=15)
        finally:
            stop(engine.process)
        if observed != (journal.exists() and journal.stat().st_size > 0):
            raise SystemExit("the observer was not in the state intended")
        return throughput, p95, cpu


async def main(profile: str, port: str, observer: str) -> None:
    os.environ["PYTHONPATH"] = os.path.abspath(observer)
    runs: dict[str, list[tuple[float, float, float]]] = {"A": [], "B": []}
    for arm in ORDER:
        runs[arm].append(await measure(profile, int(port), observed=arm == "B"))
        print(arm, *(f"{value:.3f}" for value in runs[arm][-1]), f"load average {os.getloadavg()[0]:.1f}", flush=True)
    for name, stock, observed in zip(("tokens/s", "p95 s", "CPU us/token"), zip(*runs["A"]), zip(*runs["B"])):
        spread = [f"{statistics.mean(values):.3f} (sd {statistics.stdev(values):.3f})" for values in (stock, observed)]
        print(f"{name}: stock {spread[0]}, observed {spread[1]}, ratio {statistics.mean(observed) / statistics.mean(stock):.3f}")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
