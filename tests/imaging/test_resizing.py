import numpy as np

from estampage.imaging.resizing import resize_image


def test_resize_image_does_not_alias():
    stripes = np.tile(np.array([0, 255], np.uint8), (999, 500))
    assert np.ptp(resize_image(stripes, 111, 111)) <= 2
