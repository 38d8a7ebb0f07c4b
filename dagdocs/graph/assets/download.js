// The picture as it is now, whole, as an SVG file with its style and legend. STYLE is put here by rendering.py.

function download(figure, picture, { width, height }, { margin }) {
  const copy = picture.cloneNode(true);
  for (const hidden of all(copy, "[display]")) hidden.remove();
  const legend = all(figure, ".dg-legend > span").filter((each) => each.offsetWidth);
  const sheetWidth = Math.max(width, legend.length ? 420 : 0);
  let [x, y] = [margin, height + 10];
  const entries = legend.map((each) => {
    if (x > margin && x + each.offsetWidth > sheetWidth) [x, y] = [margin, y + 20];
    const words = svg("text", { class: "dg-small", x: 28, y: 4 }, each.textContent);
    const placed = svg("g", { transform: `translate(${x} ${y})` }, ...each.firstChild.cloneNode(true).children, words);
    x += each.offsetWidth + 16;
    return placed;
  });
  const size = { width: sheetWidth, height: legend.length ? y + 20 : height };
  const sheet = svg(
    "svg",
    { class: "dg", viewBox: `0 0 ${size.width} ${size.height}`, ...size },
    svg("title", {}, figure.dataset.title),
    svg("style", {}, STYLE),
    svg("rect", { class: "dg-paper", ...size }),
    ...copy.children,
    ...entries,
  );
  const address = URL.createObjectURL(
    new Blob([new XMLSerializer().serializeToString(sheet)], { type: "image/svg+xml" }),
  );
  html("a", { href: address, download: `${figure.dataset.title.replace(/[^\p{L}\p{N}._-]+/gu, "_")}.svg` }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60000);
}
