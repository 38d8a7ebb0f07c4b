// One figure: what is selected, collapsed and shown in it.

const MAX_NEAR = 100; // a larger neighbourhood keeps its groups collapsed

class Viewer {
  constructor(figure) {
    this.figure = figure;
    this.views = all(figure, ".dg-view").map(unwrapped);
    this.picture = new Picture(figure.querySelector(".dg-graph"));
    const model = (this.model = this.picture.model);
    this.tasks = [...model.ids.keys()];
    this.firstFolded = new Set(model.folded);
    this.bars = all(figure, ".dg-bars > g");
    this.barOf = new Map(
      [...new Set(this.tasks.map((task) => model.shownAs(task, this.firstFolded)))].map((node, at) => [node, at]),
    );
    Object.assign(this, { folded: new Set(model.folded), selected: null, steps: 0, run: 0, full: false, matches: [] });

    this.cameras = new Map(
      this.views.filter((view) => view.querySelector(":scope > svg")).map((view) => [view, new Camera(view)]),
    );
    this.panel = new Panel(figure, () => (this.select(null), this.view.focus({ preventScroll: true })));
    this.toolbar = new Toolbar(this);
    this.stage = html("div", { class: "dg-stage" }, ...this.views, this.panel.element);
    figure.prepend(this.toolbar.element, this.stage);
    this.nameGroups();
    this.listen();
    this.makeRoom(this.cameras.get(this.views[0])); // first, as it restyles all that is shown
    figure.classList.add("dg-live");
    this.showView(this.views[0]);
  }

  get camera() {
    return this.cameras.get(this.view);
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
    for (const camera of this.cameras.values()) useKeyboard(camera, (stop) => this.activate(stop));
    figure.addEventListener("keydown", (event) => {
      if (this.selected !== null) onKey(event, { Escape: () => panel.closer.click() });
      else if (this.full) onKey(event, { Escape: () => this.setFullScreen(false) });
    });
    figure.addEventListener("fullscreenchange", () => document.fullscreenElement || this.setFullScreen(false));
    panel.scope.addEventListener("click", (event) => {
      const link = event.target.closest("a[href]");
      const here = link?.pathname === location.pathname && !event.ctrlKey && !event.metaKey;
      if (!here || !this.follow(link.hash)) return;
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
    if ("node" in stop.dataset) return this.select(this.model.numbers.get(stop.dataset.node));
    const group = frames.includes(stop) ? this.model.groups[frames.indexOf(stop)] : cards.indexOf(stop);
    if (group < 0) return;
    const closing = !this.folded.delete(group);
    this.setFolded(closing ? [...this.folded, group] : this.folded);
    goTo(this.camera, closing ? cards[group] : this.picture.frameOf(group));
  }

  // Select the task that an address names, if it is one of this viewer's.
  follow(hash) {
    const task = this.model.numbers.get(this.panel.taskAt(hash));
    if (task === undefined) return false;
    this.select(task);
    requestAnimationFrame(() => this.figure.scrollIntoView({ block: "center" }));
    return true;
  }

  select(task) {
    const { model } = this;
    this.selected = task;
    if (this.steps) this.showNear(task === null ? 0 : this.steps);
    else if (task !== null && model.around(task).filter((group) => this.folded.delete(group)).length) this.arrange();
    const count = (side) => html("span", { class: `dg-${side}` }, `${model[side](task).size} ${side}`);
    const summary = task !== null && html("p", { class: "dg-sides" }, count("upstream"), count("downstream"));
    this.panel.show(this.picture.cards[task], summary);
    this.light();
    this.reveal();
    this.toolbar.update();
  }

  reveal() {
    const { camera, selected, model } = this;
    if (camera) camera.subject = null;
    if (!camera || selected === null) return;
    const onGraph = this.view === this.views[0];
    const node = model.shownAs(selected, onGraph ? this.folded : this.firstFolded);
    const stop = onGraph ? this.picture.cards[node] : this.bars[this.barOf.get(node)];
    makeTabStop(this.view, stop);
    camera.reveal(stop);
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
    if (sankey)
      lightUp(
        sankey,
        this.bars,
        sides((task) => this.barOf.get(model.shownAs(task, this.firstFolded))),
      );
    for (const row of all(this.figure, ".dg-row"))
      row.classList.toggle("dg-selected", row.dataset.node === model.ids[selected]);
  }

  // Mark the tasks whose id or name holds the text, and return them, exact matches first.
  find(text) {
    const wanted = text.trim().toLowerCase();
    const name = (task) => this.picture.cards[task].firstChild.textContent.split("\n")[0];
    const names = (task) => [this.model.ids[task], name(task)].map((each) => each.toLowerCase());
    this.matches = wanted ? this.tasks.filter((task) => names(task).some((each) => each.includes(wanted))) : [];
    this.matches.sort((a, b) => names(b).includes(wanted) - names(a).includes(wanted));
    this.light();
    return this.matches;
  }

  setFolded(groups) {
    this.folded = new Set(groups);
    this.arrange();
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
    this.toolbar.update();
  }

  arrange() {
    const { picture, folded, firstFolded } = this;
    const camera = this.cameras.get(this.views[0]);
    const asAtFirst =
      !this.near && folded.size === firstFolded.size && [...folded].every((group) => firstFolded.has(group));
    if (asAtFirst) picture.restore();
    const { width, height } = asAtFirst
      ? camera.firstSize
      : picture.arrange(this.near?.sort((a, b) => a - b) ?? this.tasks, folded);
    Object.assign(camera, { size: { width, height }, subject: null, moved: false });
    camera.refresh();
    makeTabStop(camera.view, camera.firstNode);
    this.showRun(this.run);
    this.light();
    this.reveal();
  }

  showRun(run) {
    this.run = run;
    for (const each of all(this.panel.scope, "[data-run]")) show(each, Number(each.dataset.run) === run);
    for (const edge of this.picture.edges.children)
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
    this.toolbar.update();
  }

  setFullScreen(full) {
    this.full = this.figure.classList.toggle("dg-full", full);
    // Where the browser refuses, the style sheet still fills the window.
    if (full) this.figure.requestFullscreen?.().catch(() => {});
    else if (document.fullscreenElement) document.exitFullscreen();
    this.toolbar.update();
  }

  download() {
    const picture = this.view.querySelector(":scope > svg, :not([hidden]) > .dg-timeline");
    if (picture) download(this.figure, picture, this.camera?.size ?? picture.viewBox.baseVal, this.picture.model.measures);
  }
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
