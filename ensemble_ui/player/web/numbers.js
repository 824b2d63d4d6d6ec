// Formats numbers with Python's format specs `d`, `.3f`, `+.3f`, `.3g` and `.1%`.

export function parseFormat(spec) {
  const [, sign, precision = 4, type] = spec.match(/^(\+?)(?:\.(\d+))?([dfg%]?)$/);
  return { sign, precision: Number(precision), type };
}

export function formatNumber(value, spec, missing) {
  if (typeof value === "string") return value;
  if (value === null || value === undefined || Number.isNaN(value)) return missing;
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "−∞";
  const { sign, precision, type } = parseFormat(spec);
  const magnitude = Math.abs(value);
  let digits;
  if (type === "d") digits = magnitude.toFixed(0);
  else if (type === "f") digits = magnitude.toFixed(precision);
  else if (type === "%") digits = `${(100 * magnitude).toFixed(precision)}%`;
  else if (magnitude === 0) digits = "0";
  else if (magnitude < 1e-4 || magnitude >= 10 ** Math.max(9, precision))
    digits = magnitude.toExponential(precision - 1);
  else digits = magnitude >= 10 ** precision - 0.5 ? magnitude.toFixed(0) : magnitude.toPrecision(precision);
  return (value < 0 && /[1-9]/.test(digits) ? "−" : sign) + digits;
}
