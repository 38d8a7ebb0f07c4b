// The drawn graph: moves its nodes, redraws its edges, and lights up the surroundings of a task.

class Picture {
  constructor(element) {
    this.element = element;
    this.cards = all(element, ".dg-nodes > g");
    this.frames = all(element, ".dg-frames > g");
    this.edges = element.querySelector(".dg-edges");
    const ids = this.cards.filter((card) => "node" in card.dataset).map((card) => card.dataset.node);
    this.model = new Model(JSON.parse(element.dataset.structure), ids);
    this.saved = null;
  }

  frameOf(group) {
    return this.frames[group - this.model.ids.length];
  }

  // Keep the layout that came with the page, which is the better one, so that it can be put back.
  save() {
    const names = ["transform", "display", "width", "height"];
    const moved = [...this.cards, ...this.frames, ...this.frames.map((frame) => frame.firstChild)];
    const attributes = moved.flatMap((element) => names.map((name) => [element, name, element.getAttribute(name)]));
    this.saved ??= { attributes, edges: [...this.edges.children] };
  }

  restore() {
    if (!this.saved) return;
    for (const [element, name, value] of this.saved.attributes) {
      if (value === null) element.removeAttribute(name);
      else element.setAttribute(name, value);
    }
    this.setEdges(this.saved.edges);
  }

  // Show only these tasks, and return the size of the new picture.
  arrange(tasks, folded) {
    if (!this.saved) this.save();
    const layout = new Layout(this.model.visible(tasks, folded), (node) => this.sizeOf(node), this.model);
    const put = (element, box) => {
      show(element, box);
      if (box) element.setAttribute("transform", `translate(${box.x} ${box.y})`);
    };
    this.cards.forEach((card, node) => put(card, !layout.levels.has(node) && layout.boxes.get(node)));
    for (const group of this.model.groups) {
      const box = layout.levels.has(group) && layout.boxes.get(group);
      put(this.frameOf(group), box);
      if (box) filled(this.frameOf(group).firstChild, { width: box.width, height: box.height }, []);
    }
    const junctions = [...layout.boxes].filter(([node]) => node >= this.cards.length);
    const dots = junctions.map(([, { x, y }]) => svg("circle", { cx: x, cy: y, r: 4 }));
    this.setEdges([...layout.lines.map(drawLine), ...dots]);
    return layout;
  }

  sizeOf(node) {
    const rect = this.cards[node]?.querySelector("rect");
    return { width: rect?.width.baseVal.value ?? 0, height: rect?.height.baseVal.value ?? 0 };
  }

  setEdges(elements) {
    this.edges.replaceChildren();
    for (const element of elements) this.edges.append(element);
  }
}

function drawLine({ source, target, look, label, path, tip, x, y }) {
  const line = svg("g", { class: look, "data-ends": `${source} ${target}` }, svg("path", { d: path }));
  if (look.includes("dg-each")) line.append(svg("path", { class: "dg-core", d: path }));
  if (tip) line.append(svg("path", { class: "dg-tip", d: tip }));
  if (label) line.append(svg("text", { x, y: y + 4 }, label));
  return line;
}

// Mark the nodes and edges of a graph or a Sankey view. `sides` has a set of positions in `nodes` for each class.
function lightUp(element, nodes, sides) {
  const { selected, upstream, downstream } = sides;
  element.classList.toggle("dg-lit", selected.size > 0);
  nodes.forEach((node, position) => {
    for (const side in sides) node.classList.toggle(`dg-${side}`, sides[side].has(position));
  });
  const edges = all(element, "[data-ends]").map((edge) => [edge, ...edge.dataset.ends.split(" ").map(Number)]);
  const [above, below] = [new Set([...selected, ...upstream]), new Set([...selected, ...downstream])];
  for (const [, source, target] of edges) {
    if (source >= nodes.length && above.has(target)) above.add(source); // a junction
    if (target >= nodes.length && below.has(source)) below.add(target);
  }
  for (const [edge, source, target] of edges) {
    edge.classList.toggle("dg-upstream", above.has(source) && above.has(target));
    edge.classList.toggle("dg-downstream", below.has(source) && below.has(target));
  }
}
