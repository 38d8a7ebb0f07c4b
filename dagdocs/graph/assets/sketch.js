// Pictures of data that are drawn when they are asked for, since a site may have thousands of them.
// ICONS and MEASURES are put here by rendering.py.

const LONGEST_LABEL = 46; // characters
const PREFER_RIGHT = 1.25; // top down must fit so much better to be chosen

// A node has a `label`, and may have a `caption`, `kind`, `href` and task `id`. An edge is a pair of positions.
// The picture runs the way in which most of it can be seen in so much `width`.
function sketch(nodes, edges, title, width) {
  nodes = nodes.map(onTwoLines);
  const room = { width, height: innerHeight * 0.7 };
  const pen = html("canvas").getContext("2d");
  const widthOf = (text, size) => Object.assign(pen, { font: `${size}px Helvetica, Arial, sans-serif` }).measureText(text).width;
  const sizes = nodes.map(({ label, caption = "", kind }) => ({
    width: 2 * Math.ceil(Math.max(widthOf(shortened(label), 13), widthOf(shortened(caption), 10.5)) / 2) + (kind ? 42 : 22),
    height: caption ? 42 : 30,
  }));
  const [right, down] = ["right", "down"].map((way) => {
    const structure = { down: way === "down", homes: nodes.map(() => TOP), folded: [], edges, measures: MEASURES[way] };
    const model = new Model(structure, nodes);
    return new Layout(model.visible(nodes.keys(), new Set()), (node) => sizes[node], model);
  });
  const overflow = ({ width, height }) => Math.max(1, width / room.width) * Math.max(1, height / room.height);
  const layout = overflow(down) * PREFER_RIGHT < overflow(right) ? down : right;
  const viewBox = `0 0 ${layout.width} ${layout.height}`;
  const plain = { fill: "currentColor", "font-family": "Helvetica,Arial,sans-serif", "font-size": 13 };
  return svg(
    "svg",
    { class: layout.down ? "dg dg-down" : "dg", role: "group", "aria-label": title, viewBox, width: layout.width, ...plain },
    svg("g", { class: "dg-edges", fill: "none", stroke: "#7f8b9e" }, ...layout.lines.map(drawLine)),
    svg("g", { class: "dg-nodes" }, ...nodes.map((node, position) => drawCard(node, layout.boxes.get(position)))),
  );
}

// A long name of a table has its database and schema as a caption.
function onTwoLines(node) {
  const dot = node.label.lastIndexOf(".");
  if (node.kind !== "table" || node.label.length <= LONGEST_LABEL || dot < 0 || node.label.endsWith("}")) return node;
  return { ...node, label: node.label.slice(dot + 1), caption: node.label.slice(0, dot) };
}

// The end of a table's or an object's name says the most.
const shortened = (text) => (text.length > LONGEST_LABEL ? `${text.slice(0, 12)}…${text.slice(13 - LONGEST_LABEL)}` : text);

function drawCard({ label, caption, kind, href, id, selected }, { x, y, width, height }) {
  const indent = kind ? 30 : 11;
  const icon = { class: "dg-icon", transform: `translate(16 ${height / 2})`, fill: "none", stroke: "currentColor" };
  const name = svg("text", { x: indent, y: caption ? 18 : 19 }, shortened(label));
  const link = href && svg("a", {}, name);
  link?.setAttributeNS("http://www.w3.org/1999/xlink", "xlink:href", href); // as in graph.svg
  const card = svg(
    "g",
    { transform: `translate(${x} ${y})` },
    svg("title", {}, [label, caption].filter(Boolean).join("\n")),
    svg("rect", { width, height, rx: 7, fill: "none", stroke: "#7f8b9e" }),
    kind ? svg("path", { ...icon, d: ICONS[kind] }) : "",
    link || name,
    caption ? svg("text", { class: "dg-small", x: indent, y: 33, "font-size": 10.5 }, shortened(caption)) : "",
  );
  if (kind) card.classList.add(`dg-${kind}`);
  if (selected) card.classList.add("dg-selected");
  if (id !== undefined) card.dataset.node = id;
  return card;
}

// The links by which the page's details of a task name what it reads and writes
const dataLinks = (details) => all(details.content ?? details, "a[data-reads], a[data-writes]");

// An empty view for a graph's data, if any of its tasks has some.
function flowView({ panel }) {
  const hasData = [...panel.details.values()].some((details) => dataLinks(details).length);
  return hasData ? html("div", { class: "dg-view", "data-view": "Data" }) : null;
}

// The tasks that touch data, between what they read and what they write.
function flowSketch({ panel, figure }) {
  const [nodes, edges, positions] = [[], [], new Map()];
  const keyOf = (link) => (link.hash ? link.href : link); // one without an anchor stands for the rest of a long list
  for (const [id, details] of panel.details) {
    const links = dataLinks(details);
    if (!links.length) continue;
    const task = nodes.push({ id, label: id }) - 1;
    const written = new Set(links.filter((link) => link.dataset.writes).map(keyOf));
    for (const link of links) {
      const { dataset, href, textContent } = link;
      if (dataset.reads && written.has(keyOf(link))) continue; // a loop would only hide the flow
      const node = { label: textContent, kind: dataset.reads ?? dataset.writes, href };
      const data = entry(positions, keyOf(link), () => nodes.push(node) - 1);
      edges.push(dataset.reads ? [data, task] : [task, data]);
    }
  }
  return sketch(nodes, edges, `The data of ${figure.dataset.title}`, figure.clientWidth);
}

window.dagdocsSketch = sketch; // for the site's own script
