// Marks the glossary's terms in a text, so that entry shows its definition on hover or on a tap.

import { createElement } from "../../player/web/dom.js";

const EXCLUDED_PARENTS =
  "math, svg, h1 b, a, button, label, select, code, h2, h3, th, [data-slot], [data-setting], .term";
const normalizeTerm = (term) => term.toLowerCase().replace(/[\s–-]+/g, " ");

/** `glossary` is a list of {term, chinese, meaning}. Returns a function that marks the terms inside a node. */
export function createTermMarker(glossary) {
  const definitions = new Map(
    glossary.map((entry) => [
      normalizeTerm(entry.term),
      `${entry.term} · ${entry.chinese}\n${entry.meaning}`,
    ]),
  );
  const longestFirst = [...definitions.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(`\\b(${longestFirst.join("|").replaceAll(" ", "[\\s–-]+")})s?\\b`, "gi");

  return (root) => {
    // Only a term's first use is marked, or the text would be hard to read.
    const marked = new Set([...root.querySelectorAll(".term")].map((node) => node.dataset.tip));
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let text = walker.nextNode(); text; text = walker.nextNode()) {
      if (text.parentElement.closest(EXCLUDED_PARENTS)) continue;
      const match = [...text.data.matchAll(pattern)].find(
        ([, term]) => !marked.has(definitions.get(normalizeTerm(term))),
      );
      if (!match) continue;
      const tip = definitions.get(normalizeTerm(match[1]));
      const word = text.splitText(match.index);
      word.splitText(match[0].length);
      word.replaceWith(createElement("span.term", { "data-tip": tip }, match[0]));
      marked.add(tip);
    }
  };
}
