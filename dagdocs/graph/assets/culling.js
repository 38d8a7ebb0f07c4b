// A browser takes seconds to style thousands of nodes, so in a large picture it is shown only those near the view.
// The others wait in their own layer, which is hidden; the near ones move to a copy of that layer.

const MAX_DRAWN = 500; // nodes

class Culling {
  // `nodes` are in the order by which edges name their ends.
  constructor(picture, nodes) {
    Object.assign(this, { picture, nodes, items: null, layers: new Map() });
    if (nodes.length <= MAX_DRAWN) return;
    for (const far of all(picture, ".dg-edges, .dg-bands, .dg-nodes, .dg-bars")) {
      this.layers.set(far, far.cloneNode());
      far.after(this.layers.get(far));
      const holder = svg("svg", { class: "dg-far" }); // Chromium styles the contents of a hidden <g> all the same
      far.before(holder);
      holder.append(far);
    }
  }

  // Put everything back, before the picture is arranged anew.
  reset() {
    for (const [far, near] of this.layers) while (near.firstChild) far.append(near.firstChild);
    this.items = null;
  }

  measure() {
    const boxes = new Map(this.nodes.map((node) => [node, node.hasAttribute("display") ? null : boxOf(node)]));
    const [along, length] = this.picture.classList.contains("dg-down") ? ["y", "height"] : ["x", "width"];
    // An edge keeps between its ends along the layers, but may swing far across them.
    const stretch = (edge) => {
      const ends = edge.dataset.ends?.split(" ").map((end) => boxes.get(this.nodes[end])?.[along]) ?? [];
      const [from, size] = [Math.min(...ends), Math.abs(ends[0] - ends[1])];
      return Number.isFinite(from) ? { [along]: from, [length]: size } : {};
    };
    return [...this.layers.keys()].flatMap((far) =>
      [...far.children].map((element) => ({ element, far, box: boxes.has(element) ? boxes.get(element) : stretch(element) })),
    );
  }

  showAround(x, y, width, height) {
    if (!this.layers.size) return;
    const reach = 400; // more than a node with its label
    // A box that lacks a side is never beyond it.
    const beyond = (from, size, low, high) => from > high + reach || from + size < low - reach;
    for (const { element, far, box } of (this.items ??= this.measure())) {
      const isFar = !box || beyond(box.x, box.width, x, x + width) || beyond(box.y, box.height, y, y + height);
      const layer = isFar && element.getAttribute("tabindex") !== "0" ? far : this.layers.get(far);
      if (element.parentNode !== layer) layer.append(element);
    }
  }
}
