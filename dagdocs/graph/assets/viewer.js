// One figure: what is selected, collapsed and shown in it.

const MAX_NEAR = 100; // a larger neighbourhood keeps its groups collapsed
const HEADER = 64; // what a theme may cover at the top of the window

class Viewer {
  constructor(figure) {
    this.figure = figure;
    this.views = all(figure, ".dg-view").map(unwrapped);
    this.picture = new Picture(figure.querySelector(".dg-graph"));
    const model = (this.model = this.picture.model);
    this.tasks = [...model.ids.keys()];
    this.firstFolded = new Set(model.folded);
    this.bars = all(figure, ".dg-bars > g");
    this.runs = all(figure, ".dg-legend > b").map((title) => title.textContent);
    Object.assign(this, { folded: new Set(model.folded), selected: null, steps: 0, run: 0, full: false, matches: [] });

    this.cameras = new Map();
    this.panel = new Panel(figure, () => (this.select(null), this.view.focus({ preventScroll: true })));
    this.flow = flowView(this);
    if (this.flow) this.views.splice(1, 0, this.flow);
    this.address = new Address(this);
    this.finder = Finder.of(this);
    this.toolbar = new Toolbar(this);
    this.stage = html("div", { class: "dg-stage" }, ...this.views, this.panel.element);
    figure.prepend(this.toolbar.element, this.stage);
    this.nameGroups();
    this.listen();
    this.makeRoom(this.cameraOf(this.views[0])); // first, as it restyles all that is shown
    figure.classList.add("dg-live");
    this.showView(this.views[0]);
    this.started = true;
  }

  get camera() {
    return this.cameraOf(this.view);
  }

  // A view gets its camera when it is first shown. The timeline scrolls instead.
  cameraOf(view) {
    if (view === this.flow && !this.flowCards) {
      view.append(flowSketch(this));
      this.flowCards = all(view, ".dg-nodes > g");
      this.light();
    }
    if (!view.firstElementChild.matches("svg")) return undefined;
    return entry(this.cameras, view, () => {
      const others = view === this.flow ? this.flowCards : this.bars;
      const camera = new Camera(view, view === this.views[0] ? this.picture.cards : others);
      useKeyboard(camera, (stop) => this.activate(stop));
      return camera;
    });
  }

  nameGroups() {
    for (const group of this.model.groups) {
      const frame = this.picture.frameOf(group);
      const name = frame.dataset.group;
      filled(frame, { role: "button", "aria-expanded": true, "aria-label": `Collapse ${name}` }, []);
      filled(this.picture.cards[group], { role: "button", "aria-expanded": false, "aria-label": `Expand ${name}` }, []);
      frame.querySelector("text").setAttribute("x", 26);
      frame.append(svg("path", { class: "dg-icon", d: "M11 10h10v10h-10zM13.5 15h5" }));
    }
  }

  listen() {
    const { figure, panel } = this;
    for (const view of this.views) view.addEventListener("click", (event) => this.click(event));
    for (const plain of all(figure, ".dg-legend > [data-tasks]")) {
      const pressable = button("", () => this.finder.stepThrough(plain, this));
      plain.replaceWith(filled(pressable, { title: "Go to each in turn" }, plain.childNodes));
    }
    figure.addEventListener("keydown", (event) => {
      if (this.selected !== null) onKey(event, { Escape: () => panel.closer.click() });
      else if (this.full) onKey(event, { Escape: () => this.setFullScreen(false) });
    });
    figure.addEventListener("fullscreenchange", () => document.fullscreenElement || this.setFullScreen(false));
    panel.scope.addEventListener("click", (event) => {
      const link = event.target.closest("a[href]");
      const here = link?.pathname === location.pathname && !event.ctrlKey && !event.metaKey;
      if (!here) return;
      if (!this.address.follow(link.hash)) return this.full && this.leaveFor(link.hash);
      event.preventDefault();
      event.stopPropagation();
    });
  }

  click({ target }) {
    if (target.closest("a")) return;
    const stop = target.closest(`${STOPS}, .dg-row`);
    const onName = target.matches("text, path");
    if (stop && (onName || !("group" in stop.dataset))) this.activate(stop);
    else if (!this.steps) this.select(null);
  }

  activate(stop) {
    const { cards, frames } = this.picture;
    if (stop.matches(".dg-table, .dg-object")) return location.assign(stop.querySelector("a").href.baseVal);
    if ("node" in stop.dataset) return this.select(this.model.numbers.get(stop.dataset.node));
    const group = frames.includes(stop) ? this.model.groups[frames.indexOf(stop)] : cards.indexOf(stop);
    if (group < 0) return;
    const closing = !this.folded.delete(group);
    this.setFolded(closing ? [...this.folded, group] : this.folded);
    goTo(this.camera, closing ? cards[group] : this.picture.frameOf(group));
  }

  // After every change
  update() {
    this.toolbar.update();
    if (this.started) this.address.write();
  }

  select(task) {
    const { model } = this;
    this.selected = task;
    if (this.steps) this.showNear(task === null ? 0 : this.steps);
    else if (task !== null && model.around(task).filter((group) => this.folded.delete(group)).length) this.arrange();
    this.describe();
    this.light();
    this.reveal();
    this.update();
  }

  describe() {
    const { model, selected } = this;
    const card = this.picture.cards[selected];
    if (!card) return this.panel.show(null);
    // Where some cards bring their own counts, as the DAGs on a map do, only those cards count.
    const counted = (side) => this.picture.cards.filter((each) => side in each.dataset);
    const size = (side) => {
      const [near, only] = [[...model[side](selected)], new Set(counted(side))];
      return card.dataset[side] ?? near.filter((node) => !only.size || only.has(this.picture.cards[node])).length;
    };
    const count = (side) => html("span", { class: `dg-${side}` }, `${size(side)} ${side}`);
    const sides = html("p", { class: "dg-sides" }, count("upstream"), count("downstream"));
    this.panel.show(card, this.runs.length ? [stateLine(card, this.run), sides] : [sides]);
  }

  // What stands for a task in the view that is shown.
  elementOf(task) {
    if (this.view === this.views[0]) return this.picture.cards[this.model.shownAs(task, this.folded)];
    if (this.view === this.flow) return this.flowCards.find((card) => card.dataset.node === this.model.ids[task]);
    if (this.camera) return this.bars[task];
    return all(this.view, ":not([hidden]) > svg > .dg-row").find((row) => row.dataset.node === this.model.ids[task]);
  }

  // Bring a task into sight within the view.
  reveal(task = this.selected) {
    const { camera, view } = this;
    if (camera) camera.subject = null;
    const element = task !== null && this.elementOf(task);
    if (!element) return;
    if (camera) {
      makeTabStop(view, element);
      camera.reveal(element);
    } else {
      const [row, frame] = [element.getBoundingClientRect(), view.getBoundingClientRect()];
      if (row.top < frame.top || row.bottom > frame.bottom) view.scrollTop += row.top - frame.top - frame.height / 2;
    }
  }

  // The view may be only partly in the window, as on a phone.
  scrollToSelected() {
    const box = this.selected !== null && this.elementOf(this.selected)?.getBoundingClientRect();
    if (box && (box.top < HEADER || box.bottom > innerHeight)) scrollBy(0, box.top - innerHeight / 2);
  }

  light() {
    const { model, selected } = this;
    const near = (side) => (selected === null ? [] : [...model[side](selected)]);
    const tasks = {
      selected: selected === null ? [] : [selected],
      upstream: near("upstream"),
      downstream: near("downstream"),
      match: this.matches,
    };
    const sides = (position) =>
      Object.fromEntries(Object.entries(tasks).map(([side, some]) => [side, new Set(some.map(position))]));
    lightUp(
      this.picture.element,
      this.picture.cards,
      sides((task) => model.shownAs(task, this.folded)),
    );
    const sankey = this.figure.querySelector(".dg-sankey");
    if (sankey) lightUp(sankey, this.bars, sides(Number));
    const matches = new Set(this.matches);
    for (const row of [...all(this.figure, ".dg-row"), ...(this.flowCards ?? [])]) {
      const task = model.numbers.get(row.dataset.node);
      row.classList.toggle("dg-selected", task === selected);
      row.classList.toggle("dg-match", matches.has(task));
    }
  }

  // A task's id and name, in lower case.
  namesOf(task) {
    const name = this.picture.cards[task].firstChild.textContent.split("\n")[0];
    return [this.model.ids[task].toLowerCase(), name.toLowerCase()];
  }

  setFolded(groups) {
    this.folded = new Set(groups);
    this.arrange();
    this.update();
  }

  // Show only what lies within so many steps of the selected task or, with none, everything.
  showNear(steps) {
    const { model, selected } = this;
    if (!this.steps) this.foldedBefore = this.folded;
    this.steps = steps;
    this.near = steps
      ? [...new Set([selected, ...model.upstream(selected, steps), ...model.downstream(selected, steps)])]
      : null;
    const open = selected === null ? [] : model.around(selected);
    this.setFolded(
      this.near?.length <= MAX_NEAR ? [] : [...this.foldedBefore].filter((group) => !open.includes(group)),
    );
  }

  arrange() {
    const { picture, folded, firstFolded } = this;
    const camera = this.cameras.get(this.views[0]);
    const asAtFirst =
      !this.near && folded.size === firstFolded.size && [...folded].every((group) => firstFolded.has(group));
    camera.culling.reset();
    if (asAtFirst) picture.restore();
    const size = asAtFirst
      ? camera.firstSize
      : picture.arrange(this.near?.sort((a, b) => a - b) ?? this.tasks, folded);
    camera.restart(size);
    this.showRun();
    this.light();
    this.reveal();
  }

  chooseRun(run) {
    Object.assign(this, { run, runChosen: true });
    if (this.finder.source instanceof Element) this.finder.search("", this); // they were another run's tasks
    this.showRun();
    this.describe();
    this.reveal();
    this.update();
  }

  showRun() {
    const { run } = this;
    for (const each of all(this.panel.scope, "[data-run]")) show(each, Number(each.dataset.run) === run);
    for (const edge of all(this.picture.element, "[data-ends]"))
      edge.classList.toggle("dg-critical", edge.classList.contains(`dg-on-${run}`));
  }

  makeRoom(camera) {
    this.stage.style.setProperty("--dg-height", `${Math.ceil(camera.heightFor(this.stage.clientWidth))}px`);
  }

  showView(view) {
    this.view = view;
    for (const each of this.views) show(each, each === view);
    if (this.camera) this.makeRoom(this.camera);
    this.camera?.refresh();
    this.reveal();
    this.update();
  }

  // In full screen the rest of the page is covered, and on leaving it Firefox scrolls back to where it was.
  leaveFor(hash) {
    const scroll = () => document.getElementById(decoded(hash.slice(1)))?.scrollIntoView();
    if (document.fullscreenElement) {
      document.addEventListener("fullscreenchange", () => requestAnimationFrame(scroll), { once: true });
    }
    this.setFullScreen(false);
  }

  setFullScreen(full) {
    this.full = this.figure.classList.toggle("dg-full", full);
    // Where the browser refuses, the style sheet still fills the window.
    if (full) this.figure.requestFullscreen?.().catch(() => {});
    else if (document.fullscreenElement) document.exitFullscreen();
    this.toolbar.update();
  }
}

// A task's state and duration in a run, from its card.
function stateLine(card, run) {
  const state = card.querySelector(`.dg-state[data-run="${run}"]`);
  if (!state) return html("p", { class: "dg-outcome" }, "Its state in this run is unknown.");
  const mark = filled(state.querySelector(".dg-icon").cloneNode(), { transform: "translate(7 7)" }, []);
  const words = state.querySelector("title, text").textContent;
  return html("p", { class: "dg-outcome" }, svg("svg", { class: "dg", width: 14, height: 14 }, mark), words);
}

// Without the script, the later views are <details>. With it, they are tabs.
function unwrapped(view) {
  if (!view.matches("details")) return view;
  const plain = html(
    "div",
    { class: view.className, "data-view": view.dataset.view, tabindex: 0 },
    ...all(view, ":scope > :not(summary)"),
  );
  view.replaceWith(plain);
  return plain;
}
