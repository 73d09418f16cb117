"""Measures the wall time and peak memory of processes. Linux only."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

ESTAMPAGE_COMMAND = (sys.executable, "-m", "estampage")
DETECT_COMMAND = (*ESTAMPAGE_COMMAND, "detect")
KILOBYTES_PER_MEGABYTE = 1024


@dataclass(frozen=True)
class Measurement:
    """The wall time and peak resident memory of one run."""

    seconds: float
    peak_megabytes: int

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_megabytes} MB"


def read_peak_megabytes(process_id: int | None = None) -> int:
    """Return the peak resident memory so far of a running process, by default the current one."""
    status = Path(f"/proc/{process_id or 'self'}/status").read_text(encoding="utf-8")
    (peak_kilobytes,) = re.findall(r"VmHWM:\s+(\d+)", status)
    return int(peak_kilobytes) // KILOBYTES_PER_MEGABYTE


def measure_process(command: Sequence[str | Path]) -> Measurement:
    """Measure a command from launch to exit, discarding its stdout.

    A child's peak memory starts at its parent's, so the caller must stay small.

    Args:
        command: The program and its arguments.

    Raises:
        subprocess.CalledProcessError: If the command fails.
    """
    start_time = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, wait_status, usage = os.wait4(process.pid, 0)
    if wait_status:
        # The rest of the command may be thousands of image paths.
        raise subprocess.CalledProcessError(wait_status, command[:4])
    return Measurement(time.perf_counter() - start_time, usage.ru_maxrss // KILOBYTES_PER_MEGABYTE)


def measure_detection(
    command: Sequence[str], input_paths: Sequence[Path], expected_file_count: int | None = None
) -> Measurement:
    """Measure `COMMAND INPUT... --out DIRECTORY`, with a temporary output directory.

    Args:
        command: The program and its options.
        input_paths: The images or documents to process.
        expected_file_count: How many files the command must write. Defaults to one per input.

    Raises:
        RuntimeError: If the command writes a different number of files.
    """
    expected_file_count = expected_file_count or len(input_paths)
    with tempfile.TemporaryDirectory() as output_directory:
        measurement = measure_process([*command, *input_paths, "--out", output_directory])
        file_count = len(list(Path(output_directory).glob("[!.]*")))
    if file_count != expected_file_count:
        raise RuntimeError(f"{command} wrote {file_count} files; expected {expected_file_count}")
    return measurement


def aggregate_measurements(measurements: Sequence[Measurement]) -> Measurement:
    """Return the median time and the highest peak memory of `measurements`."""
    return Measurement(
        seconds=round(median(measurement.seconds for measurement in measurements), 2),
        peak_megabytes=max(measurement.peak_megabytes for measurement in measurements),
    )


def run_interleaved[Value](
    benchmarks: Mapping[str, Callable[[], Value]], repeat_count: int
) -> dict[str, list[Value]]:
    """Run benchmarks round-robin, so that a change in the machine's load affects all equally.

    Args:
        benchmarks: The functions to call, by name.
        repeat_count: How many times to call each.

    Returns:
        Each function's return values, by name.
    """
    values: dict[str, list[Value]] = {name: [] for name in benchmarks}
    for _ in range(repeat_count):
        for name, benchmark in benchmarks.items():
            values[name].append(benchmark())
    return values


def print_table_row(*cells: object) -> None:
    """Print one row of a Markdown table immediately, since the next may take minutes."""
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
