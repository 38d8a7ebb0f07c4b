// Layers for the direct members of one group. "Along" is the direction of the edges, and "across" the other.

// A rank for each node, two apart along each pair except those that close a cycle.
function ranksOf(nodes, pairs) {
  const successors = new Map(nodes.map((node) => [node, []]));
  for (const [source, target] of pairs) successors.get(source).push(target);
  const fed = new Set(pairs.map(([, target]) => target));
  const [seen, finished] = [new Set(), new Map()];
  for (const root of [...nodes.filter((node) => !fed.has(node)), ...fed]) {
    const stack = seen.has(root) ? [] : [[root, successors.get(root).values()]];
    seen.add(root);
    while (stack.length) {
      const { done, value } = stack.at(-1)[1].next();
      if (done) finished.set(stack.pop()[0], finished.size);
      else if (!seen.has(value)) {
        seen.add(value);
        stack.push([value, successors.get(value).values()]);
      }
    }
  }
  const later = (node) => successors.get(node).filter((target) => finished.get(target) < finished.get(node));
  const rank = new Map(nodes.map((node) => [node, 0]));
  for (const node of [...finished.keys()].reverse()) {
    for (const target of later(node)) rank.set(target, Math.max(rank.get(target), rank.get(node) + 2));
  }
  const roots = nodes.filter((node) => !fed.has(node));
  const loners = roots.filter((node) => !later(node).length);
  for (const root of roots.filter((node) => later(node).length)) {
    rank.set(
      root,
      later(root).reduce((least, target) => Math.min(least, rank.get(target) - 2), Infinity),
    );
  }
  loners.forEach((node, index) => rank.set(node, 2 * (index % Math.max(1, Math.floor(Math.sqrt(loners.length / 3))))));
  return rank;
}

// Order each layer and set each slot's centre, as near as there is room to the slots that it is tied to.
function spread(layers, gap) {
  for (const layer of layers) pack(layer, gap);
  for (const side of ["before", "after", "before", "after", "before"]) {
    for (const layer of side === "before" ? layers : [...layers].reverse()) {
      for (const slot of layer.filter((each) => each[side].length)) {
        slot.centre = slot[side].reduce((sum, tie) => sum + tie.slot.centre + tie.shift, 0) / slot[side].length;
      }
      pack(layer.sort((a, b) => a.centre - b.centre), gap);
    }
  }
}

// Move slots apart by as little as possible: those that touch move together, by the mean of their wishes.
function pack(layer, gap) {
  const blocks = [];
  let end = 0;
  for (const slot of layer) {
    const packed = end + slot.across / 2;
    const block = { total: slot.centre - packed, count: 1 };
    slot.centre = packed;
    end += slot.across + gap;
    while (blocks.length && blocks.at(-1).total / blocks.at(-1).count > block.total / block.count) {
      const last = blocks.pop();
      block.total += last.total;
      block.count += last.count;
    }
    blocks.push(block);
  }
  const shifts = blocks.flatMap(({ total, count }) => Array(count).fill(total / count));
  layer.forEach((slot, index) => (slot.centre += shifts[index]));
}

// The slots of one group: its members, and the labels and lanes of the wires that pass between them.
class Level {
  constructor(depth) {
    this.layers = Array.from({ length: depth }, () => []);
    this.lanes = new Map();
  }

  add(layer, along = 0, across = 0) {
    const slot = { level: this, layer, along, across, centre: 0, before: [], after: [] };
    this.layers[layer].push(slot);
    return slot;
  }

  // A lane in each layer from `first` to `last`, shared by the wires that have the same key.
  lanesFor(key, first, last) {
    const lane = (layer) => entry(this.lanes, `${key} ${layer}`, () => this.add(layer));
    return Array.from({ length: Math.max(0, last - first + 1) }, (_, index) => lane(first + index));
  }

  // Pull consecutive slots into line. A wire may meet the first and the last off their centres.
  tie(slots, firstOffset, lastOffset) {
    for (let index = 1; index < slots.length; index++) {
      const shift = (index === 1 ? firstOffset : 0) - (index === slots.length - 1 ? lastOffset : 0);
      slots[index].before.push({ slot: slots[index - 1], shift });
      slots[index - 1].after.push({ slot: slots[index], shift: -shift });
    }
  }

  // Fix every position, relative to the level's corner, and its size.
  settle({ gap, layerGap, maxTurn, steepness }) {
    spread(this.layers, gap);
    const slots = this.layers.flat();
    const low = -largest(
      slots.map((slot) => slot.across / 2 - slot.centre),
      -Infinity,
    );
    for (const slot of slots) slot.centre = Math.round(slot.centre - low);
    this.across = largest(slots.map((slot) => slot.centre + slot.across / 2));
    this.along = 0;
    this.bounds = this.layers.map((layer, index) => {
      const climbs = layer.flatMap((slot) => slot.before.map((tie) => tie.slot.centre + tie.shift - slot.centre));
      const turn = Math.min(maxTurn, Math.round(largest(climbs.map(Math.abs)) / steepness));
      const start = index ? this.along + layerGap + turn : 0;
      this.along = start + largest(layer.map((slot) => slot.along));
      return [start, this.along];
    });
  }
}
