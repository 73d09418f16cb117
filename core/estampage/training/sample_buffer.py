"""Reuse of recent samples, for a device that trains faster than the data loader produces."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from torch import Tensor

from estampage.training.datasets import Batch, stack_examples

MIN_BATCH_COUNT = 16  # fewer batches than this are not reused, unless they fill the buffer


class SampleBuffer:
    """The latest batches from all data loader workers, stored on the training device.

    Args:
        max_batch_count: The capacity. The oldest batch is evicted first.
        perturb_images: Applied to the images of each reused batch, so that no input repeats.
        rng: Selects the samples to reuse.
    """

    def __init__(
        self,
        max_batch_count: int,
        perturb_images: Callable[[Tensor], Tensor],
        rng: np.random.Generator,
    ) -> None:
        self.batches: deque[Batch] = deque(maxlen=max_batch_count)
        self.min_batch_count = min(MIN_BATCH_COUNT, max_batch_count)
        self.perturb_images = perturb_images
        self.rng = rng

    def iterate_batches(
        self, loader_batches: Iterator[Batch], transfer_batch: Callable[[Batch], Batch]
    ) -> Generator[Batch, None, None]:
        """Yield the next of `loader_batches` if it is ready, and otherwise a reused batch.

        Args:
            loader_batches: An infinite iterator. A background thread advances it, and its
                exceptions are raised here.
            transfer_batch: Copies a new batch to the device.
        """
        with ThreadPoolExecutor(1) as executor:
            while True:
                pending_batch = executor.submit(next, loader_batches)
                if self.batches:
                    yield self.batches[-1]
                while len(self.batches) >= self.min_batch_count and not pending_batch.done():
                    yield self._sample_batch()
                self.batches.append(transfer_batch(pending_batch.result()))

    def _sample_batch(self) -> Batch:
        """Return random stored samples of one shape: a reader's rows and columns differ in it."""
        shape = self.batches[self.rng.integers(len(self.batches))][0].shape
        candidates = [batch for batch in self.batches if batch[0].shape == shape]
        batch_size = shape[0]
        indices = self.rng.choice(len(candidates) * batch_size, batch_size, replace=False)
        examples = []
        for index in indices.tolist():
            images, targets = candidates[index // batch_size]
            examples.append((images[index % batch_size], targets[index % batch_size]))
        images, targets = stack_examples(examples)
        return self.perturb_images(images), targets
