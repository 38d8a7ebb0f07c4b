// The Data page. Its table says it all; this filters and pages it, and shows the entry that the address names.
const WRITERS = 1; // columns
const READERS = 2;
const MOST_BRANCHES = 8; // from one node of a picture
const MOST_ON_A_SIDE = 60;

const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};
const idIn = (hash) => new URLSearchParams(`id=${hash.slice(1)}`).get("id");
const nameOf = (row) => row.cells[0].firstElementChild;
const taskLinks = (row, column) => [...row.cells[column].querySelectorAll("span > a")];

class DataPage {
  constructor(root) {
    this.body = root.querySelector("tbody");
    this.input = root.querySelector(".dd-find");
    this.more = root.querySelector(".dd-more");
    this.chosen = root.querySelector(".dd-datum");
    this.rows = new Map([...this.body.rows].map((row) => [row.id, row]));
    this.texts = new Map();
    this.input.addEventListener("input", () => (setQuery([["filter", this.input.value]]), this.list(ROWS_AT_ONCE)));
    this.more.addEventListener("click", () => this.list(this.body.rows.length * 3));
    onAddress(root, () => this.readAddress());
    this.readAddress();
  }

  readAddress() {
    this.input.value = new URLSearchParams(location.search).get("filter") ?? "";
    this.list(ROWS_AT_ONCE);
    this.show(this.rows.get(idIn(location.hash)));
  }

  // Those whose name has the words come before those whose users do.
  list(length) {
    const wanted = words(this.input.value);
    const has = (element) => {
      if (!this.texts.has(element)) this.texts.set(element, simplified(element.textContent));
      return hasAll(this.texts.get(element), wanted);
    };
    const rows = [...this.rows.values()];
    const found = wanted.length ? [...new Set([...rows.filter((row) => has(nameOf(row))), ...rows.filter(has)])] : rows;
    this.body.replaceChildren(...found.slice(0, length).map(withoutId));
    const [count, total] = [found.length, rows.length].map((number) => number.toLocaleString("en"));
    this.input.nextElementSibling.textContent = wanted.length ? `${count} of ${total}` : `${total} in all`;
    this.more.hidden = length >= found.length;
    this.more.textContent = `Show more (${(found.length - length).toLocaleString("en")} left)`;
  }

  show(row) {
    const { chosen } = this;
    chosen.hidden = !row;
    if (!row) return;
    const copy = (column) => [...row.cells[column].cloneNode(true).childNodes];
    const side = (title, column) => make("section", {}, make("h3", {}, title), ...copy(column));
    const picture = make("div", { className: "dd-picture", tabIndex: 0 }, this.picture(row));
    const fit = make("label", { className: "dd-muted dd-fit" }, make("input", { type: "checkbox" }), " Show the whole picture");
    chosen.replaceChildren(
      make("h2", {}, nameOf(row).textContent, " ", make("span", { className: "dd-tag" }, row.dataset.kind)),
      ...copy(0).slice(1),
      picture,
      fit,
      make("div", { className: "dd-columns" }, side("Written by", WRITERS), side("Read by", READERS)),
    );
    fit.hidden = picture.scrollWidth <= picture.clientWidth && picture.scrollHeight <= picture.clientHeight;
    chosen.id = idIn(location.hash);
    requestAnimationFrame(() => {
      chosen.scrollIntoView();
      const [box, frame] = [picture.querySelector(".dg-selected"), picture].map((each) => each.getBoundingClientRect());
      picture.scrollBy(box.x - frame.x - (frame.width - box.width) / 2, box.y - frame.y - frame.height / 2);
    });
  }

  // By column and then by a task's address, the rows that name the task.
  get rowsOfTasks() {
    return (this.byTask ??= Object.fromEntries(
      [WRITERS, READERS].map((column) => {
        const found = new Map();
        for (const row of this.rows.values()) {
          for (const { href } of taskLinks(row, column)) (found.get(href) ?? found.set(href, []).get(href)).push(row);
        }
        return [column, found];
      }),
    ));
  }

  // What lies upstream and downstream, nearest first. A step is a row, or a link to a task.
  picture(start) {
    const [nodes, edges, positions] = [[], new Map(), new Map()];
    const keyOf = (step) => step.href ?? step;
    const place = (step) => positions.get(keyOf(step)) ?? positions.set(keyOf(step), nodes.push(cardOf(step)) - 1).get(keyOf(step));
    nodes[place(start)].selected = true;
    for (const column of [WRITERS, READERS]) {
      const join = (near, far) => {
        const edge = column === WRITERS ? [far, near] : [near, far];
        if (!edges.has(`${edge.toReversed()}`)) edges.set(`${edge}`, edge); // a task may read what it writes
      };
      const queue = [{ step: start }];
      for (const { step, from } of queue) {
        const next = this.after(step, from, column);
        const room = from ? Math.min(MOST_BRANCHES, MOST_ON_A_SIDE - queue.length) : 2 * MOST_BRANCHES;
        const fresh = next.filter((each) => !positions.has(keyOf(each)));
        const leftOut = new Set(fresh.slice(Math.max(room, 0)));
        for (const each of fresh) if (!leftOut.has(each)) queue.push({ step: each, from: step });
        for (const each of next) if (!leftOut.has(each)) join(place(step), place(each));
        if (leftOut.size) join(place(step), nodes.push({ label: `${leftOut.size} more`, href: cardOf(step).href }) - 1);
      }
    }
    return dagdocsSketch(nodes, [...edges.values()], `What lies around ${nameOf(start).textContent}`, this.chosen.clientWidth);
  }

  after(step, from, column) {
    if (step.href) return this.rowsOfTasks[WRITERS + READERS - column].get(step.href) ?? [];
    if (from && "vague" in step.dataset) return [];
    // Two objects in one folder have nothing to do with each other.
    const overlaps = from && !from.href ? [] : [...step.cells[column].querySelectorAll(".dd-overlap")];
    return [...taskLinks(step, column), ...overlaps.map((link) => this.rows.get(idIn(link.hash)))];
  }
}

// The browser would scroll to the row, and not to what is shown of it above the table.
const withoutId = (row) => (row.removeAttribute("id"), row);

const cardOf = (step) => {
  if (!step.href) return { label: nameOf(step).textContent, kind: step.dataset.kind, href: nameOf(step).href };
  return { label: step.textContent, caption: step.closest("p").firstElementChild.textContent, href: step.href };
};

onEach(".dd-data", (root) => new DataPage(root));
