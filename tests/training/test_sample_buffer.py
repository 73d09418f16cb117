import threading
from contextlib import closing
from itertools import count, islice

import numpy as np
import pytest
import torch

from estampage.training.augmentation.perturbation import perturb_colors, perturb_strips
from estampage.training.sample_buffer import SampleBuffer


def make_batch(batch_index):
    """Return two samples filled with their indices. Odd batches have another shape."""
    indices = torch.arange(2 * batch_index, 2 * batch_index + 2)[:, None, None]
    shape = (2, 1, 4) if batch_index % 2 else (2, 4, 1)
    return indices.expand(shape), indices.expand(2, 1 + batch_index, 1)


def iterate_buffered(loader_batches):
    buffer = SampleBuffer(3, torch.neg, np.random.default_rng(0))
    return closing(buffer.iterate_batches(loader_batches, lambda batch: batch))


def test_blocked_loader_causes_reuse_of_latest_samples():
    is_released = threading.Event()

    def iterate_loader():
        for batch_index in count():
            if batch_index == 5:
                is_released.wait(timeout=30)
            yield make_batch(batch_index)

    def skip_until(batches, first_index):
        return next(images for images, _ in batches if images.min() == first_index)

    with iterate_buffered(iterate_loader()) as batches:
        skip_until(batches, 8)
        reused_batches = list(islice(batches, 40))
        is_released.set()
        skip_until(batches, 10)
    for images, targets in reused_batches:
        assert torch.equal(-images[:, 0, 0], targets[:, 0, 0])
    indices = torch.cat([targets[:, 0, 0] for _, targets in reused_batches])
    assert set(indices.tolist()) == {4, 5, 6, 7, 8, 9}


def test_loader_error_is_raised():
    def iterate_loader():
        yield make_batch(0)
        raise OSError("unreadable image")

    with iterate_buffered(iterate_loader()) as batches, pytest.raises(OSError, match="unreadable"):
        list(islice(batches, 2))


@pytest.mark.parametrize(
    ("perturb_images", "shape"),
    [(perturb_colors, (64, 64, 3)), (perturb_strips, (32, 64, 1)), (perturb_strips, (64, 32, 1))],
)
def test_perturbation_changes_pixels_and_keeps_positions(perturb_images, shape):
    torch.manual_seed(0)
    images = torch.full((16, *shape), 110, dtype=torch.uint8)
    images[:, 8:20, 4:28] = 220
    perturbed = perturb_images(images)
    assert (perturbed.shape, perturbed.dtype) == (images.shape, torch.uint8)
    assert (perturbed != images).flatten(1).any(dim=1).all()
    assert ((perturbed > 165) == (images > 165)).float().mean() > 0.98
