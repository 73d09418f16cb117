import os
import subprocess
import sys
import threading

import pytest
from loky.backend import context

from estampage.evaluation.baselines import RapidOcrDetector
from estampage.inference.runtimes.onnx import OnnxRuntime
from estampage.inference.runtimes.threads import (
    create_worker_pool,
    get_thread_count,
    map_in_parallel,
)
from estampage.resources import CHECKPOINTS_DIRECTORY

PRINT_AFFINITY_SCRIPT = """
import os, sys
os.sched_setaffinity(0, {int(sys.argv[1])})
from pathlib import Path
from estampage.inference.runtimes.onnx import OnnxRuntime
runtime = OnnxRuntime(Path(sys.argv[2]))
print(runtime.session.get_session_options().intra_op_num_threads)
print(*{cpu for task in os.listdir("/proc/self/task") for cpu in os.sched_getaffinity(int(task))})
"""


@pytest.fixture
def simulate_container(monkeypatch):
    """A machine with 16 cores, and a cgroup quota of 3."""
    monkeypatch.setattr(os, "cpu_count", lambda: 16)
    monkeypatch.setattr(context, "_cpu_count_affinity_set", lambda: set(range(16)))
    monkeypatch.setattr(context, "_count_physical_cores", lambda _: (16, None))
    monkeypatch.setattr(context, "_cpu_count_cgroup", lambda _: 3)


@pytest.mark.skipif(sys.platform != "linux", reason="the test needs sched_setaffinity")
def test_onnx_runtime_threads_stay_within_affinity_mask(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cpu_index = str(min(os.sched_getaffinity(0)))
    graph_path = CHECKPOINTS_DIRECTORY / "dbnet/model.onnx"
    command = [sys.executable, "-c", PRINT_AFFINITY_SCRIPT, cpu_index, graph_path]
    assert subprocess.check_output(command, text=True).splitlines() == ["1", cpu_index]


@pytest.mark.parametrize(
    ("requested_count", "expected_count"), [("", 3), ("0", 3), ("many", 3), ("2", 2), ("64", 3)]
)
def test_thread_count_respects_cgroup_quota(
    simulate_container, monkeypatch, requested_count, expected_count
):
    monkeypatch.setenv("OMP_NUM_THREADS", requested_count)
    assert get_thread_count() == expected_count


def test_rapidocr_uses_same_thread_count(simulate_container, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert RapidOcrDetector().engine.cfg.EngineConfig.onnxruntime.intra_op_num_threads == 3


@pytest.mark.parametrize(("worker_count", "expected_count"), [(1, 3), (2, 1), (5, 1)])
def test_pool_workers_run_networks_on_their_share_of_the_cores(
    simulate_container, monkeypatch, worker_count, expected_count
):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    runtime = OnnxRuntime(CHECKPOINTS_DIRECTORY / "dbnet/model.onnx")

    def get_session_thread_count():
        return runtime.session.get_session_options().intra_op_num_threads

    with create_worker_pool(worker_count) as pool:
        assert pool.submit(get_session_thread_count).result() == expected_count
    assert get_session_thread_count() == 3


def test_map_in_parallel_keeps_order_and_does_not_nest_pools(simulate_container, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    barrier = threading.Barrier(3, timeout=30)  # passes only if three calls run at once

    def double(number):
        barrier.wait()
        inner_threads = map_in_parallel(lambda _: threading.current_thread(), range(4))
        assert set(inner_threads) == {threading.current_thread()}
        return 2 * number

    assert map_in_parallel(double, range(6)) == [0, 2, 4, 6, 8, 10]
