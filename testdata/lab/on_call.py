#!/usr/bin/env python3
"""Plays the engineer on call, as LAB_BESIDE: reads the dashboard in tmux, and pastes what y copies.

It writes PREFIX.storm, and PREFIX.txt with each verdict and the screens at which it acted.

ARRIVE_AT  seconds into the incident at which the dashboard starts (default 0)
ACT_AT     a pattern that the screen must show before the first command is pasted
ACT_WITH   a command that takes what y copied on its input, for lines of configuration
"""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

prefix, seconds, *pages = sys.argv[1:]
start, journal = time.time(), Path(prefix + ".txt").open("w", buffering=1)


def tmux(*words: str) -> str:
    return subprocess.run(["tmux", "-u", "-L", f"on-call-{os.getpid()}", *words], capture_output=True, text=True).stdout


def note(text: str) -> None:
    print(f"{time.time() - start:4.0f} s  {text}", file=journal)


def paste(screen: str) -> None:
    tmux("send-keys", "y")
    time.sleep(0.5)
    command = tmux("show-buffer")
    note(f"\n{screen}$ {command}")
    subprocess.run(os.environ.get("ACT_WITH", command), input=command, text=True, shell=True, stdout=journal, stderr=journal)


time.sleep(float(os.environ.get("ARRIVE_AT", 0)))
tmux("new", "-d", "-x", "80", "-y", "24", "stormtop", "--record", prefix + ".storm", *pages)
tmux("set", "-g", "set-clipboard", "on")
steps, last = [os.environ.get("ACT_AT", "not healing"), "safe to undo"], None
while time.time() - start < float(seconds) - 2:
    time.sleep(1)
    screen = tmux("capture-pane", "-p")
    verdict = " ".join(" ".join(line[2:] for line in screen.splitlines() if line.startswith(" ┃")).split())
    if (shape := re.sub(r"[\d.]+\w*", "", verdict)) != last:
        last = shape
        note(verdict)
    if steps and re.search(steps[0], verdict) and "y copies" in verdict:
        steps.pop(0)
        paste(screen)
note("\n" + tmux("capture-pane", "-p"))
tmux("send-keys", "q")
