"""Production request traces. A row is [seconds, prompt tokens, answer tokens, ids of the prompt's 512-token blocks]."""

import functools
import json
import os
import statistics
from pathlib import Path

import zstandard

FOLDER = Path(os.environ.get("LAB_HOME", Path.home() / ".cache/stormtop-lab")) / "traces"
LONGEST_PROMPT = 30_000


@functools.cache
def rows(name: str) -> list[list]:
    text = zstandard.decompress((FOLDER / f"{name}.jsonl.zst").read_bytes())
    return [[t, min(prompt, LONGEST_PROMPT), answer, blocks] for t, prompt, answer, blocks in map(json.loads, text.splitlines())]


@functools.cache
def means(name: str) -> tuple[float, float]:
    """Prompt and answer tokens."""
    return statistics.mean(row[1] for row in rows(name)), statistics.mean(row[2] for row in rows(name))


def gaps(name: str) -> list[float]:
    """The trace's own gaps between arrivals, with a mean of 1."""
    times = [row[0] for row in rows(name)]
    return [(b - a) * len(times) / times[-1] for a, b in zip(times, times[1:])]


@functools.cache
def sessions(name: str) -> list[list[list]]:
    """A session is a list of turns: [seconds since the last answer, prompt tokens, answer tokens]."""
    return [json.loads(line) for line in zstandard.decompress((FOLDER / f"{name}.jsonl.zst").read_bytes()).splitlines()]
