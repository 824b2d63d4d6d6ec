// Resolves a scene's IndexedValue and ByPhase values for a state {round, phase, pick}.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const isList = (value) => Array.isArray(value) || ArrayBuffer.isView(value);

/** Returns `value[i]`. A scalar is broadcast to every index. */
export const getItem = (value, i) => (value !== null && typeof value === "object" ? value[i] : value);

export const getBroadcastLength = (...values) =>
  Math.max(...values.map((value) => (isList(value) ? value.length : 1)));

function sliceArray(array, shape, indices) {
  if (shape.length === 0) return array[0];
  if (indices.length === 0) return array;
  const [size, ...innerShape] = shape;
  const [index, ...innerIndices] = indices;
  const stride = array.length / size;
  const sliceAt = (i) => sliceArray(array.subarray(i * stride, (i + 1) * stride), innerShape, innerIndices);
  if (index !== undefined) return sliceAt(clamp(index, 0, size - 1));
  return Float64Array.from(
    Array.from({ length: size }, (_, i) => sliceAt(i)).flatMap((item) => (isList(item) ? [...item] : item)),
  );
}

export function resolveValue(value, state) {
  if (value?.kind === "ByPhase") return resolveValue(value.values[state.phase], state);
  if (value?.kind === "EntranceAnimation") return { ...value, start: resolveValues(value.start, state) };
  if (value?.kind !== "IndexedValue") return value;
  const { array, index_by: indexBy, round_offset: roundOffset, scale, offset } = value;
  const indices = indexBy.map((name) => (name === "round" ? state.round + roundOffset : state[name]));
  if (Array.isArray(array)) return indices.reduce((list, i) => list[clamp(i, 0, list.length - 1)], array);
  const slice = sliceArray(array, array.shape, indices);
  if (scale === 1 && offset === 0) return slice;
  return isList(slice) ? new Float64Array(slice).map((v) => v * scale + offset) : slice * scale + offset;
}

export function resolveValues(values, state) {
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [name, resolveValue(value, state)]),
  );
}

/** Returns the state keys that `item` depends on, so that it is redrawn only when they change. */
export function collectDependencies(item, stateKeys = new Set()) {
  if (item === null || typeof item !== "object" || ArrayBuffer.isView(item)) return stateKeys;
  if (item.kind === "IndexedValue") {
    for (const name of item.index_by) stateKeys.add(name);
    return stateKeys;
  }
  if (item.kind === "ByPhase" || item.phases) stateKeys.add("phase");
  if (item.kind === "Surface3D") for (const name of ["round", "azimuth", "elevation"]) stateKeys.add(name);
  if (item.kind === "Surface" && item.stage === null) stateKeys.add("round");
  for (const [name, value] of Object.entries(item))
    if (name !== "source") collectDependencies(value, stateKeys);
  return stateKeys;
}

const INTERPOLATED_PROPERTIES = ["x", "y", "x0", "x1", "y0", "y1", "weight", "alpha"];

/**
 * Returns `layer` at `progress` (0 to 1) of its entrance animation. A "pass" layer has alpha 0 at both ends.
 */
function applyEntrance(layer, progress) {
  const { effect, begin, end, start } = layer.entrance;
  const fraction = clamp((progress - begin) / (end - begin), 0, 1);
  if (effect === "appear") return fraction < 1 ? { ...layer, alpha: 0 } : layer;
  if (effect === "pass") {
    const baseLayer = { ...layer, entrance: null, alpha: Number(fraction > 0 && fraction < 1) };
    return interpolateLayer({ ...baseLayer, ...start }, baseLayer, fraction);
  }
  const { x, y } = layer;
  const maxX = x[0] + fraction * (x.at(-1) - x[0]);
  return { ...layer, y: Float64Array.from(y, (value, i) => (x[i] <= maxX ? value : Number.NaN)) };
}

/** Interpolates between the resolved layers `from` and `to`. `fraction` runs from 0 to 1. */
export function interpolateLayer(from, to, fraction) {
  if (to.entrance && from.alpha === 0) return applyEntrance(to, fraction);
  const interpolate = (a, b) => (Number.isNaN(a) ? b : a + (b - a) * fraction);
  const interpolated = { ...to };
  for (const name of INTERPOLATED_PROPERTIES) {
    const [a, b] = [from[name], to[name]];
    if (a === b || a === null || b === null) continue;
    if (!isList(a) && !isList(b)) interpolated[name] = interpolate(a, b);
    else
      interpolated[name] = Float64Array.from({ length: getBroadcastLength(a, b) }, (_, i) =>
        interpolate(getItem(a, i), getItem(b, i)),
      );
  }
  return interpolated;
}
