"""For the stand-in GPU: vLLM 0.36 and SGLang 1.0. The gateway was recorded with LiteLLM 1.115.1."""

from scenario import Scenario as S
from scenarios import SDK, SURGE, SUSTAINED

ENGINES = {
    "vllm": ("vllm", "vllm-0.36", 16),
    "vllm-servers": ("vllm", "vllm-0.36", 16, "--api-server-count", "3"),
    "vllm-rust": ("vllm", "vllm-0.36", 16),
    "sglang": ("sglang", "sglang-1.0.1", 16),
}
ENVIRONMENT = {"vllm-rust": {"VLLM_USE_RUST_FRONTEND": "1"}, "vllm-servers": {"VLLM_USE_RUST_FRONTEND": "0"}}

SCENARIOS = [
    S("newest-api-servers", "three API servers; demand stays above capacity", engine="vllm-servers", load=SUSTAINED, proxy="envoy", seconds=110),
    S("newest-rust-loop", "the Rust front end; calls do not stream, and clients close and retry", engine="vllm-rust", load=SURGE, stream=False, seconds=140, **SDK),
    S("newest-sglang-loop", "clients close, then retry", engine="sglang", load=SURGE, seconds=140, **SDK),
    S("newest-gateway-loop", "the same through LiteLLM", load=SURGE, proxy="litellm", stream=False, seconds=140, **SDK),
]
