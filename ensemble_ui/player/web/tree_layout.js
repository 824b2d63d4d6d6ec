// Computes the positions of a tree's cards. Sibling subtrees are moved together until their contours touch.

const CARD_SPACING = 6; // pixels

/**
 * `getChildren(node)` returns two nodes or none, and `getSize(node)` a card's [width, height]. Returns each
 * node's {x, level}, the total width, and the height of each level.
 */
export function computeTreeLayout(root, getChildren, getSize) {
  const offsets = new Map();
  const heights = [];

  /** Returns a subtree's [left, right] edges at each level, relative to the centre of its root's card. */
  function computeContour(node, level) {
    const [width, height] = getSize(node);
    heights[level] = Math.max(heights[level] ?? 0, height);
    const edges = [[-width / 2, width / 2]];
    const children = getChildren(node);
    if (children.length === 0) return edges;
    const [a, b] = children.map((child) => computeContour(child, level + 1));
    const childOffset =
      (Math.max(...a.slice(0, b.length).map(([, right], i) => right - b[i][0])) + CARD_SPACING) / 2;
    offsets.set(children[0], -childOffset).set(children[1], childOffset);
    for (let i = 0; i < Math.max(a.length, b.length); i++) {
      edges.push([
        a[i] ? a[i][0] - childOffset : b[i][0] + childOffset,
        b[i] ? b[i][1] + childOffset : a[i][1] - childOffset,
      ]);
    }
    return edges;
  }

  const edges = computeContour(root, 0).flat();
  const positions = new Map([[root, { x: -Math.min(...edges), level: 0 }]]);
  for (const [node, { x, level }] of positions) {
    for (const child of getChildren(node))
      positions.set(child, { x: x + offsets.get(child), level: level + 1 });
  }
  return { positions, heights, width: Math.max(...edges) - Math.min(...edges) };
}
