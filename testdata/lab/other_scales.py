"""Incidents at other sizes, speeds, timeouts and scrape intervals. Select them with LAB_SCENARIOS=other_scales."""

from scenario import Scenario as S

# profile: (folder, environment, slots, flags...)
ENGINES = {
    "vllm": ("vllm", "vllm-0.31", 16),
    "vllm-4": ("vllm", "vllm-0.31", 4, "--max-num-seqs", "4"),
    "vllm-64": ("vllm", "vllm-0.31", 64, "--max-num-seqs", "64", "--num-gpu-blocks-override", "16384"),
    "sglang": ("sglang", "sglang-0.5.21", 16),
}
ENVIRONMENT = {}


def surge(start: int, end: int, usual: float = 0.7) -> tuple:
    return ((0, usual), (start, 2.2), (end, usual))


def sustained(start: int, load: float = 1.4) -> tuple:
    return ((0, 0.6), (start, load))


def envoy(timeout: int) -> dict:
    return {"stream": False, "proxy": "envoy", "proxy_options": {"retries": 2, "timeout": timeout}}


SMALL = {"engine": "vllm-4", "seconds": 240, "scrape_every": 2}
WIDE = {"engine": "vllm-64", "seconds": 260, "scrape_every": 5, "timing": {"step_ms": 50.0}}
SLOW = {"seconds": 660, "scrape_every": 15, "timing": {"step_ms": 100.0, "per_seq_ms": 1.0}, "output": ((0, 100),)}
SDK = {"timeout": 8, "attempts": 3}
CHAT = {"load": sustained(45), "follow_up": ((0, 0.2), (45, 0.8))}
PREFIX = {"load": sustained(45), "shared": ((0, 0.15), (45, 0.85))}

SCENARIOS = [
    # 4 slots, about 1.6 calls/s.
    S("small-near-capacity", "85% load on four slots", load=((0, 0.85),), **SMALL),
    S("small-loop-envoy", "a surge, and Envoy retries", load=surge(60, 90), **SMALL, **envoy(8)),
    S("small-storm-sdk", "sustained overload; clients close, then retry", load=sustained(60), **SMALL, **SDK),
    S("small-loop-sdk-drain", "a surge; clients retry without closing", load=surge(60, 85), on_timeout="drain", **SMALL, **SDK),
    # 64 slots, about 9 calls/s, scraped every 5 s.
    S("wide-near-capacity", "90% load on 64 slots", load=((0, 0.9),), **WIDE),
    S("wide-loop-sdk-close", "a surge; clients close, then retry", load=surge(60, 95), timeout=16, attempts=3, **WIDE),
    S("wide-storm-envoy", "demand stays at 1.25 times capacity, and Envoy retries", load=sustained(60, 1.25), **WIDE, **envoy(16)),
    # Answers of 12 s, timeouts of 30 s, scraped every 15 s.
    S("slow-loop-envoy", "a surge, and Envoy retries", load=surge(180, 260), **SLOW, **envoy(30)),
    S("slow-loop-sdk-close", "a surge; clients close, then retry", load=surge(180, 260), timeout=30, attempts=3, **SLOW),
    S("slow-overload-timeouts", "sustained overload; clients give up and never retry", load=sustained(180), timeout=30, **SLOW),
    # Cache hits rise and callers give up, but nobody retries.
    S("overload-chat-timeouts", "the overload is multi-turn chat", timeout=8, **CHAT),
    S("overload-prefix-timeouts", "the extra demand shares 85% of each prompt", timeout=8, **PREFIX),
    S("overload-popular-timeouts", "half of all calls send one of five prompts", timeout=8, load=sustained(45), identical=((0, 0.5),)),
    S("sglang-overload-chat", "the overload is multi-turn chat", engine="sglang", **CHAT),
    S("sglang-overload-prefix-timeouts", "the extra demand shares 85% of each prompt", engine="sglang", timeout=8, **PREFIX),
    # Recorded on a host so busy that requests waited in vLLM's API server, where no gauge counts them.
    S("starved-front-end", "a surge, and Envoy retries", load=surge(45, 65), **envoy(8)),
    # Loops to run apply_remedy.sh against.
    S("remedied-proxy-loop", "a surge, and Envoy retries", seconds=220, load=surge(45, 65), **envoy(8)),
    S("remedied-client-loop", "a surge; clients close, then retry", seconds=220, load=surge(45, 65), proxy="envoy", **SDK),
    S("remedied-leaky-loop", "a surge; clients retry without closing", seconds=360, load=surge(45, 65), proxy="envoy", on_timeout="drain", **SDK),
    # Other faults on SGLang.
    S("sglang-storm-close", "sustained overload; clients close, then retry", engine="sglang", load=sustained(45), **SDK),
    S("sglang-hang", "the scheduler stops at 60 s", engine="sglang", seconds=120, faults=((60, {"hang": True}),), timeout=30),
]
