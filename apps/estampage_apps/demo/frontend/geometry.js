/** @file Points, boxes and polygons. */

/**
 * Limit a value to a range. If `min` exceeds `max`, the result is `max`.
 * @param {number} value
 * @param {number} min
 * @param {number} max
 * @returns {number}
 */
function clamp(value, min, max) {
  return Math.min(Math.max(value, min), max);
}

/**
 * Compute the Euclidean distance between two points.
 * @param {Point} start
 * @param {Point} end
 * @returns {number}
 */
function computeDistance(start, end) {
  return Math.hypot(start[0] - end[0], start[1] - end[1]);
}

/**
 * Compute the axis-aligned bounding box of some points.
 * @param {Point[]} points
 * @returns {Box}
 */
function computeBoundingBox(points) {
  const xs = points.map(([x]) => x);
  const ys = points.map(([, y]) => y);
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

/**
 * Convert a box into its corners, clockwise from the top left.
 * @param {Box} box
 * @returns {Polygon}
 */
function convertBoxToPolygon([left, top, right, bottom]) {
  return [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ];
}

/**
 * Format a polygon as the value of an SVG `points` attribute.
 * @param {Polygon} polygon
 * @returns {string}
 */
function formatPoints(polygon) {
  return polygon.map((point) => point.join(",")).join(" ");
}

/**
 * Compute a polygon's area.
 * @param {Polygon} polygon
 * @returns {number}
 */
function computeArea(polygon) {
  const crossProducts = polygon.map(([x, y], index) => {
    const [previousX, previousY] = polygon.at(index - 1);
    return previousX * y - x * previousY;
  });
  return Math.abs(crossProducts.reduce((sum, product) => sum + product, 0)) / 2;
}

/**
 * Estimate a line's size, as that of the rectangle with its area and its bounding box's diagonal.
 * @param {Polygon} polygon
 * @returns {{length: number, thickness: number}} Both are at least 1.
 */
function estimateLineSize(polygon) {
  const [left, top, right, bottom] = computeBoundingBox(polygon);
  const area = computeArea(polygon);
  const squaredDiagonal = (right - left) ** 2 + (bottom - top) ** 2;
  const sideSum = Math.sqrt(squaredDiagonal + 2 * area);
  const sideDifference = Math.sqrt(Math.max(0, squaredDiagonal - 2 * area));
  return {
    length: Math.max(1, (sideSum + sideDifference) / 2),
    thickness: Math.max(1, (sideSum - sideDifference) / 2),
  };
}

/**
 * Select the vertices that define a polygon's shape, by Visvalingam-Whyatt simplification.
 * @param {Polygon} polygon
 * @param {number} maxCount
 * @param {number} minArea A vertex is dropped if it spans a smaller triangle with its neighbors,
 *   unless only four vertices remain.
 * @returns {number[]} Ascending indices into `polygon`.
 */
function selectKeyVertices(polygon, maxCount, minArea) {
  const indices = [...polygon.keys()];
  while (indices.length > 4) {
    const areas = indices.map((_, position) =>
      computeArea([-2, -1, 0].map((offset) => polygon[indices.at(position + offset)])),
    );
    const smallestArea = Math.min(...areas);
    if (indices.length <= maxCount && smallestArea >= minArea) break;
    indices.splice(areas.indexOf(smallestArea) - 1, 1); // the triangle's middle vertex
  }
  return indices;
}

/**
 * Move a key vertex. The vertices up to the adjacent key vertices follow, with a linear falloff.
 * @param {Polygon} polygon
 * @param {number[]} keyIndices The indices of the key vertices.
 * @param {number} movedIndex One of `keyIndices`.
 * @param {Point} target The new position of that vertex.
 * @returns {Polygon}
 */
function moveKeyVertex(polygon, keyIndices, movedIndex, target) {
  const weights = new Map([[movedIndex, 1]]);
  for (const step of [1, polygon.length - 1]) {
    const pathLengths = new Map();
    let [index, pathLength] = [movedIndex, 0];
    do {
      const nextIndex = (index + step) % polygon.length;
      pathLength += computeDistance(polygon[index], polygon[nextIndex]);
      pathLengths.set(nextIndex, pathLength);
      index = nextIndex;
    } while (!keyIndices.includes(index));
    for (const [pathIndex, length] of pathLengths) {
      weights.set(pathIndex, 1 - length / (pathLength || 1));
    }
  }
  const offset = target.map((coordinate, axis) => coordinate - polygon[movedIndex][axis]);
  return polygon.map((point, index) =>
    point.map((coordinate, axis) => coordinate + (weights.get(index) ?? 0) * offset[axis]),
  );
}
