"""For the stand-in GPU: agent sessions, long answers, and stacks that nobody prepared."""

import traffic_scenarios
from scenario import Scenario as S
from traffic_scenarios import CHAT, ROOMY, surge
from workload_scenarios import IDLE, haproxy_cap


def cache_of(blocks: int) -> tuple:
    return ("vllm", "vllm-0.31", 1024, "--max-num-seqs", "1024", "--max-num-batched-tokens", "1024", "--num-gpu-blocks-override", str(blocks))


ENGINES = traffic_scenarios.ENGINES | {"agents": cache_of(5000), "agents-large": cache_of(12000),
                                       "sglang-agents": ("sglang", "sglang-0.5.21", 256, "--max-running-requests", "256", "--max-total-tokens", "80000", "--chunked-prefill-size", "1024")}
ENVIRONMENT = {}

AGENTS = {"engine": "agents", "caller": "agents", "load": IDLE, "measured_capacity": 1.0, "proxy": "envoy", "session_trace": "agent-runs", "seed": 2,
          "session_scale": (0.3, 0.035, 0.12), "system_prompt": 500, "sessions_at_start": 10, "timing": {"step_ms": 25, "per_seq_ms": 1.0, "prefill_us": 200}}
BURST = ((0, 0.19), (70, 1.3), (90, 0.19))
REASONING = ROOMY | {"engine": "agents-large", "trace": "reasoning", "prompt": ((0, 300),), "output": ((0, 600),), "stream": True,
                     "timing": {"step_ms": 25, "per_seq_ms": 1.2, "prefill_us": 100}, "measured_capacity": 1.0}
# The OpenAI SDK as it comes, but for its timeout; LiteLLM with two retries of its own, which it never needs here.
SDK = {"sdk": True, "stream": False, "timeout": 10, "attempts": 3}
GATEWAY = CHAT | SDK | {"proxy": "litellm", "proxy_options": {"retries": 2}}
IMPATIENT = {"caller": "evals", "timeout": 5, "attempts": 4, "address": "127.0.0.3"}


def evals(*load: tuple) -> tuple:
    return ({"caller": "evals", "load": ((0, 0.0), *load), "timeout": 4, "attempts": 5},)


SCENARIOS = [
    S("agents-steady", "agent sessions whose contexts fit the cache", **AGENTS, seconds=200, sessions=((0, 0.19),)),
    S("agents-collapse", "a burst of new sessions; the cache collapses and stays so; nobody retries", **AGENTS, seconds=260, sessions=BURST),
    S("agents-large-cache", "the same sessions, on a cache 2.4 times as large", **AGENTS | {"engine": "agents-large"}, seconds=260, sessions=BURST),
    S("agents-newest-first", "agents-collapse; from 190 s HAProxy lets 12 in, newest first", **AGENTS | {"proxy": "haproxy"}, seconds=310, sessions=BURST,
      proxy_options={"switches": True, "newest_first": True}, commands=((190, haproxy_cap(12)),)),
    S("agents-oldest-first", "the same cap, with the queue in order of arrival", **AGENTS | {"proxy": "haproxy"}, seconds=310, sessions=BURST,
      proxy_options={"switches": True}, commands=((190, haproxy_cap(12)),)),
    S("prefix-broken", "from 60 s the long system prompt differs in every call", **ROOMY | {"trace": None, "prompt": ((0, 1500),), "output": ((0, 40),),
      "shared": ((0, 0.92), (60, 0.0)), "stream": True, "seconds": 150}, measured_capacity=1.0, load=((0, 3.4),)),
    S("reasoning-overload", "answers take half a minute; from 110 s demand is 1.5 times capacity", **REASONING | {"seconds": 290}, load=((0, 0.55), (110, 2.0))),
    S("heavy-caller", "a job with few calls and very long prompts joins chat users; nobody retries", **ROOMY | {"stream": True, "seconds": 160},
      load=((0, 0.45),), caller="chat", others=({"caller": "summaries", "trace": None, "load": ((0, 0.0), (55, 0.14)), "prompt": ((0, 3200),),
                                                 "output": ((0, 24),), "shared": ((0, 0.0),)},)),
    S("gateway-loop", "SDK to LiteLLM to two engines; a surge; LiteLLM keeps abandoned calls running", **GATEWAY | {"seconds": 220}, replicas=2,
      load=surge(0.55)),
    S("gateway-bad-caller", "an evaluation job with a 4 s timeout and five tries joins patient users; it is stopped at 140 s",
      **GATEWAY | {"timeout": 600, "seconds": 290}, load=((0, 0.35),), caller="chat", others=evals((50, 0.3), (140, 0.0))),
    S("gateway-errors", "LiteLLM fails every stream of over 100 tokens; the engine has room", **CHAT | {"stream": True, "seconds": 180, "proxy": "litellm"},
      proxy_options={"stop_repeats": True}, load=((0, 0.5),), caller="helpdesk", seed=2,
      others=({"caller": "writer", "trace": None, "load": ((0, 0.0), (60, 0.16)), "prompt": ((0, 200),), "output": ((0, 380),)},)),
    S("gateway-heavy-caller", "a job with few calls and very long prompts joins chat users behind LiteLLM", **ROOMY | {"stream": True, "seconds": 170, "proxy": "litellm"},
      load=((0, 0.45),), caller="chat", seed=3, others=({"caller": "summaries", "trace": None, "load": ((0, 0.0), (55, 0.16)), "prompt": ((0, 3200),),
                                                         "output": ((0, 24),), "shared": ((0, 0.0),)},)),
    S("gateway-down", "LiteLLM is killed at 70 s; the engine is well, and idle", **GATEWAY | {"seconds": 130, "timeout": 30}, load=((0, 0.5),),
      commands=((70, "kill -9 $(cat {work}/proxy.pid)"),)),
    S("direct-loop", "SDK straight to the engine; a surge; demand is cut to a fifth at 190 s", **ROOMY | SDK | {"proxy": None, "timeout": 16, "seconds": 300},
      load=(*surge(0.8), (190, 0.16))),
    S("sglang-agents-collapse", "agents-collapse on SGLang", **AGENTS | {"engine": "sglang-agents"}, seconds=200, sessions=BURST),
    # For on_call.py.
    S("agents-remedy", "agents-collapse, behind doctor's HAProxy lines", **AGENTS | {"proxy": "haproxy"}, seconds=300, sessions=BURST,
      proxy_options={"switches": True, "gated": True}),
    S("direct-bad-caller", "a job from another address joins, with a 5 s timeout and four tries", **CHAT | SDK | {"proxy": None, "timeout": 20, "seconds": 200},
      address="127.0.0.2", load=((0, 0.4),), caller="chat", others=({**IMPATIENT, "load": ((0, 0.0), (30, 0.9), (135, 0.0))},)),
    S("gateway-late", "the same behind LiteLLM; the job is stopped at 125 s", **GATEWAY | {"timeout": 20, "seconds": 215}, replicas=2,
      address="127.0.0.2", load=((0, 0.35),), caller="chat", others=({**IMPATIENT, "load": ((0, 0.0), (40, 0.35), (125, 0.0))},)),
]
