import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from estampage.inference.runtimes.base import Runtime
from estampage.inference.tiling import MAX_TILE_SIZE, predict_tiles


class InputSizeRuntime(Runtime):
    """Outputs its input's (width, height)."""

    def run(self, images):
        _, height, width, _ = images.shape
        return [np.array([(width, height)])]


@given(st.integers(1, 3000), st.integers(1, 3000), st.sampled_from([96, 128]))
def test_inner_boxes_cover_each_pixel_once(width, height, context):
    coverage_counts = np.zeros((height, width), np.uint8)
    for tile in predict_tiles(InputSizeRuntime(), np.zeros((height, width, 3), np.uint8), context):
        left, top, right, bottom = tile.inner_xyxy
        coverage_counts[top:bottom, left:right] += 1
        assert (tile.output % 32 == 0).all()
        assert tile.output.max() <= MAX_TILE_SIZE
    assert (coverage_counts == 1).all()
