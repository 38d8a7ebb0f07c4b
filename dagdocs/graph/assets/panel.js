// The selected task outside the picture: its details, and its row in the page's table.

class Panel {
  constructor(figure, close) {
    this.figure = figure;
    this.scope = figure.closest("[data-dg-scope]") ?? figure;
    this.rows = new Map(all(this.scope, "tr[data-task]").map((row) => [row.dataset.task, row]));
    this.details = new Map(all(this.scope, "[data-task-details]").map((each) => [each.dataset.taskDetails, each]));
    this.closer = button("Close the details", close, "close");
    this.element = html("aside", { class: "dg-panel", "aria-label": "Details", hidden: "" });
    this.id = null;
  }

  // Show the task of a card, or nothing. `summary` has lines on its place in the graph and its state.
  show(card, summary) {
    const previous = this.id;
    this.id = card?.dataset.node ?? null;
    this.rows.get(previous)?.classList.remove("dg-selected");
    this.rows.get(this.id)?.classList.add("dg-selected");
    this.element.hidden = !card;
    if (card) this.element.replaceChildren(...this.content(card, summary));
  }

  content(card, summary) {
    const [name, ...facts] = card.querySelector("title").textContent.split("\n");
    const link = card.querySelector("a")?.href.baseVal;
    const own = this.described();
    return [
      html("header", {}, html("b", {}, name), this.closer),
      ...summary,
      // The first line of facts is in the page's own details, if there are any; the rest are findings.
      ...facts.slice(own.length ? 1 : 0).map((fact) => html("p", {}, fact)),
      ...(link ? [html("p", {}, html("a", { href: link }, "Open its page"))] : []),
      ...own,
    ];
  }

  described() {
    const [details, row] = [this.details.get(this.id), this.rows.get(this.id)];
    const copy = (parent) => [...parent.childNodes].map((child) => child.cloneNode(true));
    if (details) return copy(details.content ?? details);
    if (!row) return [];
    const headings = all(row.closest("table"), "thead th");
    const pairs = [...row.cells].map((cell, column) => [headings[column]?.textContent ?? "", cell]).slice(1);
    return [html("dl", {}, ...pairs.flatMap(([term, cell]) => [html("dt", {}, term), html("dd", {}, ...copy(cell))]))];
  }
}
