"""other_scales_expect.py DIR: writes DIR/expect.tsv for the recordings in DIR, from their truth alone.

Deadlines run from when the evidence exists, plus a multiple of the service time and one scrape interval.
"""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path

from other_scales import ENGINES, SCENARIOS
from scenario import Scenario, capacity

Rule = tuple[str, str, float, float]


def rules(s: Scenario, truth: list[dict[str, float]]) -> Iterator[Rule]:
    slots, end = ENGINES[s.engine][2], s.seconds - 1
    service = slots / capacity(s, slots, 0)
    timeout = s.proxy_options.get("timeout", s.timeout)
    by_proxy = "retries" in s.proxy_options
    retried = by_proxy or s.attempts > 1

    def after(moment: float, service_times: float) -> float:
        return round(moment + service_times * service + s.scrape_every)

    if s.faults:
        hang = s.faults[0][0]
        yield from [("never", "alarm", 0, hang - 1), ("raise", "stalled", hang, hang + 15), ("hold", "stalled", hang + 15, end)]
        return
    yield "never", "stalled", 0, end
    if not s.name.startswith("remedied"):  # under a cap, too few arrive for a relative error
        yield "within 5%", "arrivals_per_s", after(0, 7), end
    if len(s.load) == 1:
        yield "never", "alarm", 0, end
        return

    trigger = s.load[1][0]
    deep = next(row["t"] for row in truth if row["waiting"] >= max(2 * slots, 12) or row["calls_failed"])
    yield "never", "alarm", 0, trigger - 1
    yield "raise", "overload|retry-storm", trigger, after(deep, 7)
    if not retried:
        yield "never", "retry-storm|metastable-loop", 0, end
        return

    # A proxy shows a retry when it arrives, and the prefix cache only when it starts.
    column, turns = "arrivals" if by_proxy else "starts", round(2 * service)
    shown = next(t for t in range(turns, end) if sum(r[column + "_repeat"] - r[column] / 3 for r in truth[t - turns : t]) > 1)
    yield "raise", "retry-storm", trigger, after(shown, 7)
    yield "never", "metastable-loop", 0, s.load[2][0] if len(s.load) > 2 else end
    if len(s.load) == 3 and s.on_timeout == "close" and not s.name.startswith("remedied"):
        yield "raise", "metastable-loop", s.load[2][0], after(s.load[2][0] + 3 * timeout, 10)
    if s.name.startswith("remedied"):
        yield from [("raise", "metastable-loop", s.load[2][0], end), ("never", "retry-storm|metastable-loop|overload", end - 30, end)]


def main(folder: Path) -> None:
    with (folder / "expect.tsv").open("w") as file:
        out = csv.writer(file, delimiter="\t", lineterminator="\n")
        out.writerow("incident flags rule subject from to tier".split())
        for s in SCENARIOS:
            if (path := folder / f"{s.name}.truth.csv").exists():
                truth = [{key: float(value or 0) for key, value in row.items()} for row in csv.DictReader(path.open())]
                out.writerows((s.name, "", *rule, "required") for rule in rules(s, truth))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
