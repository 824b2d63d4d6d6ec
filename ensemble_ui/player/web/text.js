// Fills the slots of a Text. Its markup is trusted, and slots receive only plain text.

import { formatEquation } from "./equations.js";
import { formatNumber } from "./numbers.js";
import { resolveValue, resolveValues } from "./values.js";

/**
 * Returns a function (path, spec) that formats a slot, such as "error" or "predictions.2". `spec` is a number
 * format or an equation.
 */
export function createSlotFormatter(values, missing) {
  const equations = new Map();
  const getSlotValue = (path) => {
    const [name, entry] = path.split(".");
    return entry ? values[name][entry] : values[name];
  };
  return (path, spec) => {
    const [, bracket, equation] = spec.match(/^(\(?)(=.*)/) ?? [];
    if (!equation) return formatNumber(getSlotValue(path), spec, missing);
    if (!equations.has(equation)) equations.set(equation, formatEquation(equation, getSlotValue, missing));
    const text = equations.get(equation).get(path);
    return bracket && /^−|e[+-]/.test(text) ? `(${text})` : text;
  };
}

/** Browsers do not wrap MathML, so this splits a formula into several after its top-level operators. */
function splitFormula(formula) {
  const row =
    formula.children.length === 1 && formula.firstChild.localName === "mrow" ? formula.firstChild : formula;
  const parts = [formula.cloneNode()];
  for (const term of [...row.children]) {
    const isInfix = parts.at(-1).childElementCount > 0 && term.localName === "mo";
    parts.at(-1).append(term);
    if (!isInfix || !/^[=≈+−,]$/.test(term.textContent)) continue;
    term.setAttribute("form", "infix");
    parts.push(formula.cloneNode());
  }
  formula.replaceWith(...parts.filter((part) => part.childElementCount));
}

export class TextBox {
  constructor(node) {
    this.node = node;
  }

  /** `value` is a plain string, a Text, a ByPhase of them, or null. */
  render(value, state, theme) {
    const { node } = this;
    const text = resolveValue(value, state);
    if (text?.kind !== "Text") {
      this.html = null;
      if (node.textContent !== (text ?? "")) node.textContent = text;
      return;
    }
    if (text.html !== this.html) {
      node.innerHTML = this.html = text.html;
      for (const formula of node.querySelectorAll("p math")) splitFormula(formula);
      this.dynamicNodes = ["slot", "tone", "round", "case"].map((name) =>
        node.querySelectorAll(`[data-${name}]`),
      );
    }
    const [slots, tones, rounds, cases] = this.dynamicNodes;
    const values = resolveValues(text.slots, state);
    const formatSlot = createSlotFormatter(values, text.missing);
    for (const slot of slots) {
      const { slot: name, entry, format: spec } = slot.dataset;
      const slotText = formatSlot(entry ? `${name}.${entry}` : name, spec);
      if (slot.textContent !== slotText) slot.textContent = slotText;
    }
    for (const element of tones) element.style.color = theme.getTextColor(values[element.dataset.tone]);
    for (const element of cases)
      element.hidden = Number(values[element.dataset.case]) !== Number(element.dataset.is);
    for (const element of rounds) {
      const round = Number(element.dataset.round);
      element.classList.toggle("now", round === state.round);
      element.classList.toggle("later", round > state.round);
    }
  }
}
