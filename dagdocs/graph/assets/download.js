// The picture as it is now, whole, as an SVG file with its heading, legend and notes. STYLE is put here by rendering.py.

const LINE = 20;

function download(viewer) {
  const { figure, view, camera, model } = viewer;
  const picture = view.querySelector(":scope > svg, :not([hidden]) > .dg-timeline");
  if (!picture) return;
  const { width, height } = camera?.size ?? picture.viewBox.baseVal;
  const { margin } = model.measures;
  const copy = picture.cloneNode(true);
  for (const hidden of all(copy, "[display]")) hidden.remove();
  for (const holder of all(copy, ".dg-far")) holder.replaceWith(...holder.children);
  const heading = [figure.dataset.title, viewer.runs[viewer.run]].filter(Boolean).join(" · ");
  const sheetWidth = Math.max(width, 420, heading.length * 9 + 2 * margin);
  const top = 28;
  const shown = (selector) => all(figure, selector).filter((each) => each.offsetWidth);
  const small = (x, y, words) => svg("text", { class: "dg-small", x, y, "font-size": 10.5 }, words);

  let [x, y] = [margin, top + height + LINE / 2];
  const entries = shown(".dg-legend > :not(b)").map((each) => {
    if (x > margin && x + each.offsetWidth > sheetWidth) [x, y] = [margin, y + LINE];
    const swatch = each.firstElementChild.cloneNode(true).children;
    const placed = svg("g", { transform: `translate(${x} ${y})` }, ...swatch, small(28, 4, each.textContent));
    x += each.offsetWidth + 16;
    return placed;
  });
  if (entries.length) y += LINE;
  const notes = [figure.dataset.caveat, selectionNote(viewer), ...shown("figcaption p").map((p) => p.textContent)];
  const oneLine = new RegExp(`\\S.{0,${Math.floor((sheetWidth - 2 * margin) / 6)}}(?=\\s|$)|\\S+`, "g");
  const lines = notes.flatMap((note) => note?.match(oneLine) ?? []);

  const size = { width: sheetWidth, height: y + lines.length * LINE };
  const plain = ["fill", "font-family", "font-size"].map((name) => [name, picture.getAttribute(name)]);
  const lit = viewer.selected === null || !camera ? "" : "dg-lit";
  const sheet = svg(
    "svg",
    { ...Object.fromEntries(plain), class: "dg", color: "#1e293b", viewBox: `0 0 ${size.width} ${size.height}`, ...size },
    svg("title", {}, heading),
    svg("style", {}, STYLE),
    svg("rect", { class: "dg-paper", fill: "#fbfcfe", ...size }),
    svg("text", { class: "dg-heading", x: margin, y: 26 }, heading),
    svg("g", { class: lit, transform: `translate(${(sheetWidth - width) / 2} ${top})` }, ...copy.children),
    ...entries,
    ...lines.map((line, index) => small(margin, y + index * LINE + 4, line)),
  );
  const address = URL.createObjectURL(
    new Blob([new XMLSerializer().serializeToString(sheet)], { type: "image/svg+xml" }),
  );
  html("a", { href: address, download: `${figure.dataset.title.replace(/[^\p{L}\p{N}._-]+/gu, "_")}.svg` }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60000);
}

function selectionNote({ selected, steps, model, view, views, toolbar }) {
  if (selected === null) return "";
  const near = steps && view === views[0] ? ` Only its neighbourhood is shown: ${toolbar.steps.value.toLowerCase()}.` : "";
  return `Selected: ${model.ids[selected]}.${near}`;
}
