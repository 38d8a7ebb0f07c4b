// The catalog's filter, facets and order, all kept in the address. Only the first rows are in the document.
const ROWS_AT_ONCE = 100;
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });

class Catalog {
  constructor(root) {
    this.root = root;
    this.body = root.querySelector("tbody");
    this.input = root.querySelector('[name="filter"]');
    this.facets = [...root.querySelectorAll("select")];
    this.headings = [...root.querySelectorAll("th[data-sort]")];
    this.status = root.querySelector('[role="status"]');
    this.total = this.status.textContent;
    this.rows = [...this.body.rows].map((element) => ({ element, facets: element.dataset.facets.split(" ") }));
    this.listen();
    this.readAddress();
  }

  listen() {
    const form = this.input.form;
    form.addEventListener("input", () => this.changed());
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (this.matches.length === 1) this.matches[0].element.querySelector("a").click();
    });
    this.root.querySelector(".dd-clear").addEventListener("click", () => {
      form.reset();
      this.changed();
      this.input.focus();
    });
    this.root.querySelector(".dd-more").addEventListener("click", () => this.show(this.body.rows.length * 3));
    this.body.addEventListener("click", ({ target }) => {
      if (!target.matches("[data-facet] > span")) return;
      form.elements[target.parentElement.dataset.facet].value = target.textContent;
      this.changed();
    });
    this.headings.forEach((heading) => this.makeSortable(heading));
    onAddress(this.root, () => this.readAddress());
  }

  makeSortable(heading) {
    const { sort, numeric } = heading.dataset;
    const [first, second] = numeric === undefined ? [sort, `-${sort}`] : [`-${sort}`, sort];
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: heading.textContent });
    button.addEventListener("click", () => {
      this.sort = this.sort === first ? second : first;
      this.changed();
    });
    heading.replaceChildren(button);
  }

  readAddress() {
    const query = new URLSearchParams(location.search);
    this.input.value = query.get("filter") ?? "";
    this.sort = query.get("sort") ?? "name";
    for (const facet of this.facets) {
      const value = query.get(facet.name) ?? "";
      // A value that no row has must match nothing, not everything.
      if (![...facet.options].some((option) => option.value === value)) facet.add(new Option(value, value));
      facet.value = value;
    }
    this.update();
  }

  changed() {
    const entries = [...new FormData(this.input.form), ["sort", this.sort === "name" ? "" : this.sort]];
    const address = new URL(location);
    address.search = new URLSearchParams(entries.filter(([, value]) => value));
    history.replaceState(history.state, "", address);
    this.update();
  }

  update() {
    const wanted = words(this.input.value);
    const found = this.rows.filter((row) => wanted.every((word) => this.textOf(row).includes(word)));
    const chosen = this.facets.filter((facet) => facet.value);
    const numbers = new Map(chosen.map((facet) => [facet, facet.selectedOptions[0].dataset.number]));
    const within = (facets) => found.filter((row) => facets.every((facet) => row.facets.includes(numbers.get(facet))));
    this.matches = this.sorted(within(chosen));
    const counts = tally(this.matches);
    for (const facet of this.facets) {
      label(facet, facet.value ? tally(within(chosen.filter((other) => other !== facet))) : counts);
    }
    const filtered = wanted.length + chosen.length > 0;
    this.status.textContent = filtered ? `${this.matches.length.toLocaleString("en")} of ${this.total}` : this.total;
    this.root.querySelector(".dd-clear").hidden = !filtered;
    this.show(ROWS_AT_ONCE);
  }

  textOf(row) {
    if (row.text === undefined) {
      const cells = [...row.element.cells].filter((cell) => !cell.matches(".dd-number, [data-value]"));
      row.text = simplified([row.element.dataset.file, ...cells.map((cell) => cell.textContent)].join(" "));
    }
    return row.text;
  }

  sorted(rows) {
    const sign = this.sort.startsWith("-") ? -1 : 1;
    const heading = this.headings.find((each) => each.dataset.sort === this.sort.replace(/^-/, ""));
    for (const each of this.headings) each.removeAttribute("aria-sort");
    heading?.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    if (!heading) return rows;
    if (heading.cellIndex === 0) return sign > 0 ? rows : rows.reverse(); // they come in this order
    for (const row of rows) {
      const cell = row.element.cells[heading.cellIndex];
      row.key = cell.dataset.value ?? cell.textContent;
    }
    const compare = "numeric" in heading.dataset ? (a, b) => a - b : collator.compare;
    return rows.sort((a, b) => sign * compare(a.key, b.key));
  }

  show(count) {
    this.body.replaceChildren(...this.matches.slice(0, count).map((row) => row.element));
    const more = this.root.querySelector(".dd-more");
    more.hidden = count >= this.matches.length;
    more.textContent = `Show more (${(this.matches.length - count).toLocaleString("en")} left)`;
  }
}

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
