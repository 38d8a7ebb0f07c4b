// The catalog and the task tables: their filters and their order.
const ROWS_AT_ONCE = 100;
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const SECONDS = { ms: 0.001, s: 1, min: 60, h: 3600 };

// What a cell is sorted by, for each `data-numeric` of its heading.
const NUMBERS = {
  "": (text) => Number(text) || 0,
  duration: (text) => [...text.matchAll(/([\d.]+) (\w+)/g)].reduce((sum, [, n, unit]) => sum + n * SECONDS[unit], 0),
};

// A cell of states or durations has a part for each run, and shows only that of the chosen one.
const shownText = (element) => {
  if (!element.matches(".dg-cell")) return element.textContent.trim();
  return [...element.children].find((part) => getComputedStyle(part).display !== "none")?.textContent.trim() ?? "";
};

// Makes buttons of a table's headings. `by` is a heading's `data-sort`, after a minus sign for descending order.
class Order {
  by = "";

  constructor(table, changed) {
    this.headings = [...table.querySelectorAll("th[data-sort]")];
    for (const heading of this.headings) {
      const { sort, numeric } = heading.dataset;
      const [first, second] = numeric === undefined ? [sort, `-${sort}`] : [`-${sort}`, sort];
      const button = Object.assign(document.createElement("button"), { type: "button", textContent: heading.textContent });
      button.addEventListener("click", () => {
        this.by = this.by === first ? second : first;
        changed();
      });
      heading.replaceChildren(button);
    }
  }

  // Marks the chosen heading, and sorts by it. Each row has its `element`.
  sorted(rows) {
    const sign = this.by.startsWith("-") ? -1 : 1;
    const heading = this.headings.find((each) => each.dataset.sort === this.by.replace(/^-/, ""));
    for (const each of this.headings) each.removeAttribute("aria-sort");
    if (!heading) return rows;
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const number = NUMBERS[heading.dataset.numeric];
    for (const row of rows) {
      const cell = row.element.cells[heading.cellIndex];
      const text = cell.dataset.value ?? shownText(cell.querySelector(".dd-name, summary") ?? cell);
      row.key = number ? number(text) : text;
    }
    const compare = number ? (a, b) => a - b : collator.compare;
    return [...rows].sort((a, b) => sign * compare(a.key, b.key));
  }
}

// Its filter, facets, order and length are kept in the address. Only the first rows are in the document.
class Catalog {
  constructor(root) {
    this.root = root;
    this.body = root.querySelector("tbody");
    this.input = root.querySelector('[name="filter"]');
    this.facets = [...root.querySelectorAll("select")];
    this.order = new Order(root, () => this.changed());
    this.status = root.querySelector('[role="status"]');
    this.total = this.status.textContent;
    this.rows = [...this.body.rows].map((element) => ({ element, facets: element.dataset.facets.split(" ") }));
    this.listen();
    this.readAddress();
    // Instant navigation has already gone back to the reader's place, while the rows there were still hidden.
    root.classList.add("dd-ready");
    if (this.length > ROWS_AT_ONCE && history.state?.y) scrollTo(0, history.state.y);
  }

  listen() {
    const form = this.input.form;
    form.addEventListener("input", () => this.changed());
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const named = this.matches.filter((row) => !row.tasks);
      const best = named.length ? named : this.matches;
      if (best.length === 1) best[0].element.querySelector(best[0].tasks ? ".dd-found a" : "a").click();
    });
    this.root.querySelector(".dd-clear").addEventListener("click", () => {
      form.reset();
      this.changed();
      this.input.focus();
    });
    this.root.querySelector(".dd-more").addEventListener("click", () => this.changed(this.length * 3));
    this.body.addEventListener("click", ({ target }) => {
      if (!target.matches("[data-facet] > span")) return;
      form.elements[target.parentElement.dataset.facet].value = target.textContent;
      this.changed();
    });
    onAddress(this.root, () => this.readAddress());
  }

  readAddress() {
    const query = new URLSearchParams(location.search);
    this.input.value = query.get("filter") ?? "";
    this.order.by = query.get("sort") ?? "name";
    this.length = Math.max(ROWS_AT_ONCE, Number(query.get("rows")) || 0);
    for (const facet of this.facets) {
      const value = query.get(facet.name) ?? "";
      // A value that no row has must match nothing, not everything.
      if (![...facet.options].some((option) => option.value === value)) facet.add(new Option(value, value));
      facet.value = value;
    }
    this.update();
  }

  changed(length = ROWS_AT_ONCE) {
    this.length = length;
    const sort = this.order.by === "name" ? "" : this.order.by;
    setQuery([...new FormData(this.input.form), ["sort", sort], ["rows", length > ROWS_AT_ONCE && length]]);
    this.update();
  }

  update() {
    const wanted = words(this.input.value);
    const found = this.rows.filter((row) => this.finds(row, wanted));
    const chosen = this.facets.filter((facet) => facet.value);
    const numbers = new Map(chosen.map((facet) => [facet, facet.selectedOptions[0].dataset.number]));
    const within = (facets) => found.filter((row) => facets.every((facet) => row.facets.includes(numbers.get(facet))));
    this.matches = this.order.sorted(within(chosen));
    // Those that only a task gives away come last.
    if (this.order.by === "name") this.matches.sort((a, b) => Boolean(a.tasks) - Boolean(b.tasks));
    const counts = tally(this.matches);
    for (const facet of this.facets) {
      label(facet, facet.value ? tally(within(chosen.filter((other) => other !== facet))) : counts);
    }
    const filtered = wanted.length + chosen.length > 0;
    this.status.textContent = filtered ? `${this.matches.length.toLocaleString("en")} of ${this.total}` : this.total;
    this.root.querySelector(".dd-clear").hidden = !filtered;
    this.show();
  }

  // Whether the row has all the words. If it needs a task's id for that, `row.tasks` has the ids that will do.
  finds(row, wanted) {
    row.tasks = null;
    if (!wanted.length) return true;
    const { cells, dataset } = row.element;
    if (row.text === undefined) {
      const texts = [...cells].filter((cell) => !cell.matches(".dd-number, [data-value]")).map((cell) => cell.textContent);
      row.text = simplified([dataset.file, ...texts].join(" "));
      row.taskText = simplified(dataset.tasks ?? "");
    }
    const missing = wanted.filter((word) => !row.text.includes(word));
    if (!missing.length) return true;
    if (!hasAll(row.taskText, missing)) return false;
    row.tasks = dataset.tasks.split("\n").filter((id) => hasAll(simplified(id), missing));
    return row.tasks.length > 0;
  }

  show() {
    const shown = this.matches.slice(0, this.length);
    shown.forEach(nameTasks);
    this.body.replaceChildren(...shown.map((row) => row.element));
    const more = this.root.querySelector(".dd-more");
    more.hidden = this.length >= this.matches.length;
    more.textContent = `Show more (${(this.matches.length - this.length).toLocaleString("en")} left)`;
  }
}

// Says under a DAG's name which of its tasks the filter found.
const nameTasks = ({ element, tasks }) => {
  element.querySelector(".dd-found")?.remove();
  if (!tasks) return;
  const link = Object.assign(document.createElement("a"), { href: element.querySelector("a").href, textContent: tasks[0] });
  // Other ids have a digest in their anchor.
  link.hash = /^\w[\w.-]{0,118}\w$/.test(tasks[0]) ? `task-${tasks[0]}` : "tasks";
  const line = Object.assign(document.createElement("small"), { className: "dd-found" });
  line.append("Has the task ", link, tasks.length > 1 ? ` and ${tasks.length - 1} more` : "");
  element.cells[0].append(line);
};

const tally = (rows) => {
  const counts = new Map();
  for (const row of rows) for (const number of row.facets) counts.set(number, (counts.get(number) ?? 0) + 1);
  return counts;
};

const label = (facet, counts) => {
  for (const option of [...facet.options].slice(1)) {
    const count = counts.get(option.dataset.number) ?? 0;
    option.text = `${option.value} (${count})`;
    option.hidden = option.disabled = !count && !option.selected;
  }
  facet.classList.toggle("dd-chosen", Boolean(facet.value));
};

onEach(".dd-catalog", (root) => new Catalog(root));

onEach(".dd-task-list", (root) => {
  const body = root.querySelector("tbody");
  const rows = [...body.rows].map((element) => ({ element }));
  const order = new Order(root, () => body.append(...order.sorted(rows).map((row) => row.element)));
  const input = root.querySelector(".dd-find");
  if (!input) return;
  // Not the tasks that it runs after, nor the rest of its details: those would match far too much.
  const searched = ":scope > :not(:nth-child(2), :nth-child(3)), :scope > :nth-child(2) :is(summary, .dd-names)";
  const textOf = (row) => [...row.querySelectorAll(searched)].map(shownText).join(" ");
  const narrow = filterWith(input, [...body.rows], textOf);
  input.value = new URLSearchParams(location.search).get("tasks") ?? "";
  if (input.value) {
    root.closest("details")?.setAttribute("open", "");
    narrow();
  }
  // To see whether it can fill in a field, Chromium lays out all that is folded away with it.
  const folded = root.closest("details:not([open])");
  if (folded) input.remove();
  folded?.addEventListener("toggle", () => root.prepend(input), { once: true });
});
