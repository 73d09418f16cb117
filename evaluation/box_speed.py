"""Time one forward pass of each shipped YOLO model, and of a plain YOLOv8s in PyTorch."""

import argparse
import json
import timeit
from functools import partial
from statistics import median

import torch
from benchmarks.measurement import run_interleaved

import estampage
from estampage.imaging.conversion import RGBImage
from estampage.imaging.resizing import resize_image
from estampage.inference.runtimes.base import Runtime
from estampage.inference.runtimes.torch import TorchRuntime
from estampage.models.detection.yolo.config import YoloNetworkConfig
from estampage.models.detection.yolo.network import YoloNetwork

INPUT_SIZES = (640, 1280)  # the side of a square input, in pixels
REPEAT_COUNT = 7


def load_runtimes() -> dict[str, Runtime]:
    """Return CPU runtimes by name: an untrained YOLOv8s, then the shipped YOLO models."""
    baseline = YoloNetwork(YoloNetworkConfig()).to(memory_format=torch.channels_last)
    runtimes: dict[str, Runtime] = {"yolov8s in PyTorch": TorchRuntime(baseline, "cpu")}
    for name in estampage.shipped_models():
        detector = estampage.load(name, device="cpu")
        if detector.config.family == "boxes":
            runtimes[name] = detector.runtime
    return runtimes


def time_forward_passes(runtimes: dict[str, Runtime], image: RGBImage) -> dict[str, int]:
    """Return the median milliseconds that each of `runtimes` takes on `image`, by name."""
    benchmarks = {
        name: partial(timeit.timeit, partial(runtime, image[None]), number=1)
        for name, runtime in runtimes.items()
    }
    seconds_by_name = run_interleaved(benchmarks, REPEAT_COUNT)
    return {name: round(1000 * median(seconds)) for name, seconds in seconds_by_name.items()}


def main() -> None:
    """Print the times at each input size as JSON."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo")
    image = estampage.load_image(parser.parse_args().photo)
    runtimes = load_runtimes()
    rows = []
    for input_size in INPUT_SIZES:
        milliseconds = time_forward_passes(runtimes, resize_image(image, input_size, input_size))
        rows.append({"side": input_size, "network_milliseconds": milliseconds})
    print(json.dumps(rows, indent=2))


if __name__ == "__main__":
    main()
