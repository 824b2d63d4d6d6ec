// Chooses the precision of an equation from equations.py, so that its printed operands give its printed
// result.

import { formatNumber, parseFormat } from "./numbers.js";

const MAX_DIGITS = 15;

/** Adds `a` and `b`, and drops digits beyond their precision. NaN counts as 0. */
function addRounded(a, b) {
  const sum = (a || 0) + (b || 0);
  const getExponent = (value) => Math.floor(Math.log10(Math.abs(value || 0)));
  const digits = MAX_DIGITS + getExponent(sum) - Math.max(getExponent(a), getExponent(b));
  return digits >= 1 ? Number(sum.toPrecision(Math.min(digits, MAX_DIGITS))) : 0;
}

const OPERATIONS = new Map([
  ["+", addRounded],
  ["-", (a, b) => addRounded(a, -b)],
  ["*", (a, b) => a * b],
  ["/", (a, b) => a / b],
  ["^", (a, b) => a ** b],
  ["<", (a, b) => Number(a < b)],
  ["ln", Math.log],
  ["exp", Math.exp],
  ["sqrt", Math.sqrt],
  ["sign", (a) => (a < 0 ? -1 : 1)],
  ["clip", (a, limit) => Math.min(Math.max(a, -limit), limit)],
]);

const parseNumber = (text) => Number(text.replace("−", "-").replace("%", "e-2"));

const stripTrailingZeros = (text) => text.replace(/(\.\d*?)0+(?=e|$)/, "$1").replace(/\.(?=e|$)/, "");

/** Evaluates the postfix `tokens` on numbers rounded to `spec`. Returns the result and each number's text. */
function evaluateRounded(tokens, getSlotValue, spec, missing) {
  const stack = [];
  const texts = new Map();
  const pushRounded = (name, value) => {
    const text = formatNumber(value, spec, missing);
    texts.set(name, spec.endsWith("g") ? stripTrailingZeros(text) : text);
    stack.push(text === missing ? Number.NaN : parseNumber(text));
  };
  for (const token of tokens) {
    const operation = OPERATIONS.get(token);
    if (operation) stack.push(operation(...stack.splice(-operation.length)));
    else if (token.startsWith(":")) pushRounded(token.slice(1), stack.pop());
    else if (/^\d/.test(token)) stack.push(Number(token));
    else pushRounded(token, getSlotValue(token));
  }
  return { computed: stack[0], texts };
}

/** Returns a Map from each slot name in `equation` to its text. */
export function formatEquation(equation, getSlotValue, missing) {
  const [postfix, resultSlot, spec, operandSpec] = equation.slice(1).split("|");
  const target = getSlotValue(resultSlot);
  const resultFormat = parseFormat(spec);
  const { precision, type } = parseFormat(
    operandSpec || `.${resultFormat.type === "g" ? Math.max(resultFormat.precision, 3) : 3}g`,
  );
  const attempts = [];
  for (let digits = precision; digits <= MAX_DIGITS; digits++) {
    const { computed, texts } = evaluateRounded(
      postfix.split(" "),
      getSlotValue,
      `.${digits}${type}`,
      missing,
    );
    // If the operands and the result share a format, prefer the same number of decimals for both.
    for (const resultSpec of operandSpec === spec ? [`.${digits}${type}`, spec] : [spec]) {
      const expectedText = formatNumber(target, resultSpec, missing);
      texts.set(resultSlot, expectedText === missing ? missing : formatNumber(computed, resultSpec, missing));
      if (texts.get(resultSlot) === expectedText) return texts;
    }
    attempts.push({ texts, error: Number.isNaN(computed) ? Infinity : Math.abs(computed - target) });
  }
  // The result is more precise than the packed operands, so use the shortest attempt that is near `minError`.
  const minError = Math.min(...attempts.map(({ error }) => error));
  return attempts.find(({ error }) => error <= 2 * minError + 1e-6 * Math.abs(target)).texts;
}
