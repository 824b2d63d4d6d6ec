// Formats the equation slots of every Text in packed scenes, with the player's own code.
//
// Each input line is {packed, states}. Each output line lists the visible equations.

import { createInterface } from "node:readline";
import { createSlotFormatter } from "../../ensemble_ui/player/web/text.js";
import { unpackScene } from "../../ensemble_ui/player/web/unpack.js";
import { resolveValue, resolveValues } from "../../ensemble_ui/player/web/values.js";

const SLOT_PATTERN = /data-slot="(\w+)" data-entry="(\d*)" data-format="\(?(=[^"]*)"/g;

function collectEquations(value, state) {
  const text = resolveValue(value, state);
  if (text?.kind !== "Text") return [];
  const values = resolveValues(text.slots, state);
  const formatSlot = createSlotFormatter(values, text.missing);
  const isVisibleCase = (part) => {
    const [, name, caseIndex] = part.match(/^data-case="(\w+)" data-is="(\d+)"/) ?? [];
    return !name || Number(values[name]) === Number(caseIndex);
  };
  const html = text.html.split(/(?=data-case=)/).filter(isVisibleCase).join("");
  const equations = {};
  for (const [, name, entry, equation] of html.matchAll(SLOT_PATTERN)) {
    const path = entry ? `${name}.${entry}` : name;
    equations[equation] ??= { equation, state, printed: {}, target: values[equation.split("|")[1]] };
    equations[equation].printed[path] = formatSlot(path, equation);
  }
  return Object.values(equations);
}

for await (const line of createInterface({ input: process.stdin })) {
  const { packed, states } = JSON.parse(line);
  const scene = await unpackScene(Buffer.from(packed, "base64"));
  const texts = [scene.caption, ...scene.panels.map((panel) => panel.text)];
  console.log(JSON.stringify(states.flatMap((state) => texts.flatMap((text) => collectEquations(text, state)))));
}
