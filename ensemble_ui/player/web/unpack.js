// Decodes the bytes that pack.py writes.

const TYPES = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};

export async function inflate(bytes) {
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

export function decodeFrame(bytes) {
  const end = 4 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
  return [JSON.parse(new TextDecoder().decode(bytes.subarray(4, end))), bytes.subarray(end)];
}

function readArray(body, start, { type, shape, low, step }) {
  const itemSize = TYPES[type].BYTES_PER_ELEMENT;
  const length = shape.reduce((a, b) => a * b, 1);
  const bytes = new Uint8Array(length * itemSize);
  for (let plane = 0; plane < itemSize; plane++) {
    const planeStart = start + plane * length;
    for (let i = 0; i < length; i++) bytes[i * itemSize + plane] = body[planeStart + i];
  }
  let array = new TYPES[type](bytes.buffer);
  if (step) array = new Float64Array(array).map((code) => low + code * step);
  array.shape = shape;
  return [array, start + bytes.length];
}

function restoreArrays(item, arrays) {
  if (item === null || typeof item !== "object") return item;
  if (item.kind === "Array") return arrays[item.index];
  for (const key of Object.keys(item)) item[key] = restoreArrays(item[key], arrays);
  return item;
}

export async function unpackScene(packed) {
  const [header, body] = decodeFrame(await inflate(packed));
  let start = 0;
  const arrays = header.arrays.map((description) => {
    const [array, end] = readArray(body, start, description);
    start = end;
    return array;
  });
  return { ...restoreArrays(header.scene, arrays), themes: header.themes };
}
