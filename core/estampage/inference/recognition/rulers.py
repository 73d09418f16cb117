"""Detection of a ruler's graduations, beside or inside a region."""

import cv2
import numpy as np
from numpy.typing import NDArray

from estampage.geometry import Polygon, box_to_polygon
from estampage.imaging.conversion import RGBImage
from estampage.imaging.rectification import LineRectifier

# Lengths are in pixels of a window in which the region is `THICKNESS` pixels thick.
THICKNESS = 32
WINDOW_SIZE = 10 * THICKNESS
MIN_PERIOD = 3
MAX_FINE_PERIOD = 16  # dense lines of text have a longer period
MIN_BAND_HEIGHT = 4  # consecutive rows of one period
MAX_BAND_DISTANCE = 14  # between the fine ticks and the part where only the long ticks remain
MAX_NUMERAL_ASPECT_RATIO = 2.5
MIN_AUTOCORRELATION = 0.55
MIN_AMPLITUDE = 8  # standard deviation of a row, in gray levels
LONG_TICK_INTERVALS = (2, 4, 5, 8, 10)  # in fine ticks
INTERVAL_TOLERANCE = 0.08


def has_graduations(image: RGBImage, polygon: Polygon, max_distance: float) -> bool:
    """Return whether fine, regular ticks run past a region, with longer ticks at regular intervals.

    The longer ticks distinguish a ruler from hatching, railings and dotted lines.

    Args:
        image: The page, of shape (H, W, 3).
        polygon: The region. Only a window around its center is examined.
        max_distance: How far the ticks may be from that center, in region thicknesses.
    """
    center, size, _ = cv2.minAreaRect(polygon)
    is_numeral = max(size) < MAX_NUMERAL_ASPECT_RATIO * min(size)  # its height is the better scale
    radius = max(1, max(size) if is_numeral else min(size)) * WINDOW_SIZE / THICKNESS / 2
    box = box_to_polygon(*np.subtract(center, radius), *np.add(center, radius))
    crop = LineRectifier(box, is_column=False).rectify_crop(image, WINDOW_SIZE, WINDOW_SIZE)
    window = _deskew_window(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(np.float32))
    is_near = abs(np.arange(WINDOW_SIZE) - WINDOW_SIZE / 2) < max_distance * THICKNESS
    return any(_has_tick_bands(rows[is_near]) for rows in (window, window.T))


def _deskew_window(window: NDArray) -> NDArray:
    """Rotate a window so that its dominant edges are parallel to its axes."""
    smoothed = cv2.GaussianBlur(window, (0, 0), 1)
    gradients = cv2.Scharr(smoothed, -1, 1, 0) + 1j * cv2.Scharr(smoothed, -1, 0, 1)
    angle = np.angle(np.square(np.square(gradients)).sum(), deg=True) / 4  # modulo 90 degrees
    matrix = cv2.getRotationMatrix2D((WINDOW_SIZE / 2, WINDOW_SIZE / 2), float(angle), 1)
    return cv2.warpAffine(window, matrix, window.shape, borderMode=cv2.BORDER_REPLICATE)


def _has_tick_bands(rows: NDArray) -> bool:
    """Return whether a band of rows has a short period, and the rows next to it a multiple."""
    periods = _compute_row_periods(rows)
    bands = np.lib.stride_tricks.sliding_window_view(periods, MIN_BAND_HEIGHT)
    band_periods = np.where(np.ptp(bands, axis=1) < 1, bands.mean(axis=1), np.nan)
    for top in np.flatnonzero(band_periods <= MAX_FINE_PERIOD):
        neighbors = band_periods[max(0, top - MAX_BAND_DISTANCE) : top + MAX_BAND_DISTANCE]
        ratios = neighbors[:, None] / band_periods[top] / LONG_TICK_INTERVALS
        if (abs(ratios - 1) < INTERVAL_TOLERANCE).any():
            return True
    return False


def _compute_row_periods(window: NDArray[np.float32]) -> NDArray[np.float64]:
    """Return the first strong peak of each row's autocorrelation, in pixels, or NaN if none."""
    length = window.shape[1]
    signal = window - cv2.blur(window, (THICKNESS, 1))
    power = np.abs(np.fft.rfft(signal, 2 * length)) ** 2
    lags = np.arange(length // 3)
    covariances = np.fft.irfft(power)[:, lags] / (length - lags)
    correlations = covariances / np.maximum(covariances[:, :1], MIN_AMPLITUDE**2)
    before, center, after = correlations[:, :-2], correlations[:, 1:-1], correlations[:, 2:]
    is_peak = (center > MIN_AUTOCORRELATION) & (center > before) & (center >= after)
    is_peak &= np.minimum.accumulate(before, axis=1) < 0  # a smooth row has no negative lobe
    is_peak[:, : MIN_PERIOD - 1] = False
    peaks = np.arange(len(window)), is_peak.argmax(axis=1)
    curvature = np.minimum(before[peaks] - 2 * center[peaks] + after[peaks], -1e-6)
    periods = peaks[1] + 1 + (before[peaks] - after[peaks]) / (2 * curvature)  # parabolic fit
    return np.where(is_peak[peaks], periods, np.nan)
