"""What the benchmarks share: timing, and a command line of sections."""

import argparse
import resource
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_turns(*timers: Callable[[], float], rounds: int) -> Any:
    """Times by timer and round. They take turns, so that a slow spell of the machine hits all."""
    return np.array([[timer() for timer in timers] for _ in range(rounds)]).T


def spread(ratios: Any) -> str:
    return f"{np.median(ratios):.3g}x ({np.min(ratios):.3g} to {np.max(ratios):.3g})"


def peak_megabytes() -> float:
    status = Path("/proc/self/status")
    if status.exists():
        # getrusage would report the parent's peak, which survives the start of a new program.
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def in_a_fresh_process(work: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def run(description: str | None, *sections: Callable[[], None]) -> None:
    by_name = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sections", nargs="*", default=[*by_name], help=", ".join(by_name))
    wanted = parser.parse_args().sections
    if unknown := set(wanted) - set(by_name):
        parser.error(f"there is no section {unknown.pop()!r}")
    warnings.simplefilter("ignore")
    for name in wanted:
        print(f"# {name}\n", flush=True)
        by_name[name]()
