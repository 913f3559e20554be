"""For one H100: agent sessions, reasoning, and overloads in which nobody retries."""

from h100_scenarios import ENGINES, ENVIRONMENT, IDLE, on_h100, surge
from scenario import Scenario

__all__ = ["ENGINES", "ENVIRONMENT", "SCENARIOS"]

# A fifth of the trace's contexts, since this GPU has about a fifth of the KV cache of a node that serves such agents.
AGENTS = {"caller": "agents", "load": IDLE, "session_trace": "agent-runs", "session_scale": (0.3, 0.2, 0.5), "system_prompt": 3000, "sessions_at_start": 10}
REASONING = {"trace": "reasoning", "prompt": ((0, 0),), "output": ((0, 0),), "shared": ((0, 0.1),)}


def per_second(name: str, about: str, **fields) -> Scenario:
    """Its loads are in calls a second."""
    return Scenario(name, about, **{"engine": "h100", "measured_capacity": 1.0, "proxy": "envoy"} | fields)


def haproxy_cap(calls: int) -> str:
    return f"echo 'set maxconn server llm/e0 {calls}' | socat stdio {{work}}/admin.sock"


SCENARIOS = [
    per_second("gpu-agents-collapse", "a burst of new sessions; the cache collapses; from 210 s HAProxy lets 13 in, newest first", **AGENTS, seconds=320, seed=2,
               sessions=((0, 0.21), (60, 1.25), (80, 0.21)), proxy="haproxy", proxy_options={"switches": True, "newest_first": True},
               commands=((210, haproxy_cap(13)),)),
    per_second("gpu-prefix-broken", "from 50 s the long system prompt differs in every call", seconds=110, load=((0, 10.0),), prompt=((0, 4000),),
               output=((0, 150),), shared=((0, 0.9), (50, 0.0))),
    per_second("gpu-reasoning-overload", "long answers; from 90 s demand is above capacity, and the KV cache fills", **REASONING, seconds=260,
               load=((0, 2.2), (90, 5.8))),
    on_h100("gpu-heavy-caller", "a job with few calls and very long prompts joins chat users; nobody retries", load=((0, 0.4),), caller="chat", stream=True,
            seconds=110, others=({"caller": "summaries", "trace": None, "load": ((0, 0.0), (45, 0.055)), "prompt": ((0, 14000),), "output": ((0, 200),),
                                  "shared": ((0, 0.0),)}, )),
    on_h100("gpu-loop-remedy", "gpu-loop-close, for apply_remedy.py", load=surge(0.75), timeout=15, attempts=3, seconds=215, proxy_options={"switches": True}),
]
