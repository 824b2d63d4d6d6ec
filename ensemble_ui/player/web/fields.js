// Computes a field's scores at one stage, as {width, height, planes}: one plane per channel, row 0 at the
// bottom.

const UNDEFINED = 255;
const SMOOTH_RESOLUTION = 320;

function addCorners(field, corners, width, height, from, to, sign) {
  const { edges, channel, value } = field;
  const rectangleCount = value.length;
  const [xScale, yScale] = [width / field.width, height / field.height];
  for (let i = from; i < to; i++) {
    const base = channel[i] * (width + 1) * (height + 1);
    const left = Math.round(edges[i] * xScale);
    const right = Math.round(edges[rectangleCount + i] * xScale);
    const bottom = base + Math.round(edges[2 * rectangleCount + i] * yScale) * (width + 1);
    const top = base + Math.round(edges[3 * rectangleCount + i] * yScale) * (width + 1);
    const delta = sign * value[i];
    corners[bottom + left] += delta;
    corners[bottom + right] -= delta;
    corners[top + left] -= delta;
    corners[top + right] += delta;
  }
}

/** Adds each rectangle's corners to a 2D difference array, whose prefix sums fill all rectangles at once. */
function sumRectangles(field, stage, grid) {
  const { width, height, planes } = grid;
  grid.corners ??= new Float64Array(field.channels * (width + 1) * (height + 1));
  const { corners } = grid;
  const end = field.starts[stage + 1];
  if (field.cumulative) {
    const { addedCount } = grid;
    addCorners(
      field,
      corners,
      width,
      height,
      Math.min(addedCount, end),
      Math.max(addedCount, end),
      end > addedCount ? 1 : -1,
    );
    grid.addedCount = end;
  } else {
    addCorners(field, corners.fill(0), width, height, field.starts[stage], end, 1);
  }
  const scale = field.scale[stage];
  const column = new Float64Array(width);
  for (const [channel, plane] of planes.entries()) {
    const offset = field.offset[channel];
    column.fill(0);
    for (let y = 0; y < height; y++) {
      const row = (channel * (height + 1) + y) * (width + 1);
      let sum = 0;
      for (let x = 0; x < width; x++) {
        sum += corners[row + x];
        column[x] += sum;
        plane[y * width + x] = offset + scale * column[x];
      }
    }
  }
}

/** Returns, for each pixel along an axis, the two adjacent cell indices and the weight of the upper one. */
function computeInterpolation(pixelCount, cellCount, smooth) {
  const [lower, upper, fraction] = [
    new Int32Array(pixelCount),
    new Int32Array(pixelCount),
    new Float64Array(pixelCount),
  ];
  for (let i = 0; i < pixelCount; i++) {
    const centre = ((i + 0.5) * cellCount) / pixelCount;
    const position = smooth ? Math.min(Math.max(centre - 0.5, 0), cellCount - 1) : Math.floor(centre);
    lower[i] = Math.floor(position);
    upper[i] = Math.ceil(position);
    fraction[i] = position - lower[i];
  }
  return [lower, upper, fraction];
}

function resampleRaster(field, stage, { width, height, planes }) {
  const { codes } = field;
  const [left, right, xFraction] = computeInterpolation(width, field.width, field.smooth);
  const [below, above, yFraction] = computeInterpolation(height, field.height, field.smooth);
  const [low, step] = [field.low[stage], field.step[stage]];
  const row = new Float64Array(field.width);
  for (const [channel, plane] of planes.entries()) {
    const base = (stage * field.channels + channel) * field.width * field.height;
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < field.width; x++) {
        const a = codes[base + below[y] * field.width + x];
        const b = codes[base + above[y] * field.width + x];
        row[x] = a === UNDEFINED ? Number.NaN : low + step * (a + (b - a) * yFraction[y]);
      }
      for (let x = 0; x < width; x++) {
        plane[y * width + x] = row[left[x]] + (row[right[x]] - row[left[x]]) * xFraction[x];
      }
    }
  }
}

let [activeGrids, freeGrids] = [[], []];

/** Returns the active grids to the pool. Each takes megabytes, so the next scene reuses them. */
export function releaseGrids() {
  [activeGrids, freeGrids] = [[], activeGrids];
}

function acquireGrid(field, width, height) {
  const hasSameShape = (grid) =>
    grid.width === width && grid.height === height && grid.planes.length === field.channels;
  const existing = activeGrids.find((grid) => grid.field === field && hasSameShape(grid));
  if (existing) return existing;
  const grid = freeGrids.find(hasSameShape) ?? {
    width,
    height,
    planes: Array.from({ length: field.channels }, () => new Float64Array(width * height)),
  };
  freeGrids = freeGrids.filter((freeGrid) => freeGrid !== grid);
  grid.corners?.fill(0);
  activeGrids.push(Object.assign(grid, { field, stage: null, classifiedStage: null, addedCount: 0 }));
  return grid;
}

/** `resolution` overrides the grid's width and height, for a thumbnail or to match another field. */
export function computeScores(field, requestedStage, resolution) {
  const stageCount = (field.scale ?? field.low).length;
  const stage = Math.min(requestedStage, stageCount - 1);
  const defaultSize = field.smooth ? [SMOOTH_RESOLUTION, SMOOTH_RESOLUTION] : [field.width, field.height];
  const width = resolution ?? defaultSize[0];
  const height = field.height === 1 ? 1 : (resolution ?? defaultSize[1]);
  const grid = acquireGrid(field, width, height);
  if (grid.stage !== stage) (field.kind === "Raster" ? resampleRaster : sumRectangles)(field, stage, grid);
  grid.stage = stage;
  return grid;
}

/** The rounding error of float32 sums. Scores within it are tied, and the lowest class index wins. */
const TIE_TOLERANCE = 1e-6;

/** Adds `predictedClass` and `margin` (over the second class, 0 to 255) for each pixel to `grid`. */
export function classifyGrid(grid, logits) {
  if (grid.classifiedStage === grid.stage) return grid;
  const { planes } = grid;
  const size = planes[0].length;
  grid.predictedClass ??= new Uint8Array(size);
  grid.margin ??= new Uint8Array(size);
  const { predictedClass, margin } = grid;
  const scaleMargin = (difference) =>
    255 * (logits ? difference / Math.sqrt(difference * difference + 3) : Math.min(difference, 1));
  const firstPlane = planes[0];
  if (planes.length === 1) {
    for (let i = 0; i < size; i++) {
      const difference = logits ? firstPlane[i] : 2 * firstPlane[i] - 1;
      predictedClass[i] = difference > TIE_TOLERANCE ? 1 : 0;
      margin[i] = scaleMargin(Math.abs(difference));
    }
  } else {
    grid.bestScore ??= new Float64Array(size);
    grid.secondScore ??= new Float64Array(size);
    const { bestScore, secondScore } = grid;
    bestScore.set(firstPlane);
    secondScore.fill(Number.NEGATIVE_INFINITY);
    predictedClass.fill(0);
    for (let k = 1; k < planes.length; k++) {
      const plane = planes[k];
      for (let i = 0; i < size; i++) {
        if (plane[i] > bestScore[i] + TIE_TOLERANCE) {
          secondScore[i] = bestScore[i];
          bestScore[i] = plane[i];
          predictedClass[i] = k;
        } else if (plane[i] > secondScore[i]) secondScore[i] = plane[i];
      }
    }
    for (let i = 0; i < size; i++) margin[i] = scaleMargin(Math.abs(bestScore[i] - secondScore[i]));
  }
  grid.classifiedStage = grid.stage;
  return grid;
}
