"""CPU thread pools, whose workers divide the cores instead of competing for them."""

import os
import platform
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

# Architectures with two hardware threads per core. Linux on ARM reports no physical cores.
SMT_ARCHITECTURES = ("x86_64", "AMD64")

_worker_state = threading.local()  # has `thread_count` in a worker of `create_worker_pool`


def count_usable_cpus() -> int:
    """Return the number of logical CPUs within the process's affinity mask and cgroup quota."""
    import loky

    return int(loky.cpu_count())


def get_thread_count() -> int:
    """Return the number of threads for CPU inference in the calling thread.

    Returns:
        The number of physical cores within the process's affinity mask and cgroup quota. If
        `OMP_NUM_THREADS` is a positive integer, which Ray sets for each worker, its value is used
        instead, up to `count_usable_cpus()`. In a pool's worker, it is that worker's share.
    """
    if hasattr(_worker_state, "thread_count"):
        return int(_worker_state.thread_count)

    import loky

    requested_count = os.environ.get("OMP_NUM_THREADS", "")
    if requested_count.isdecimal() and int(requested_count) > 0:
        return min(int(requested_count), count_usable_cpus())
    return int(loky.cpu_count(only_physical_cores=platform.machine() in SMT_ARCHITECTURES))


def create_worker_pool(worker_count: int) -> ThreadPoolExecutor:
    """Return a pool of `worker_count` threads that share the caller's `get_thread_count()`."""
    share = max(1, get_thread_count() // worker_count)
    return ThreadPoolExecutor(
        worker_count, initializer=setattr, initargs=(_worker_state, "thread_count", share)
    )


def map_in_parallel[T, R](function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Apply `function` to `items` on the caller's share of the cores, and keep their order.

    For small networks, one input per core is faster than all cores on each input.
    """
    worker_count = get_thread_count()
    if min(worker_count, len(items)) <= 1:
        return list(map(function, items))
    with create_worker_pool(worker_count) as pool:
        return list(pool.map(function, items))
