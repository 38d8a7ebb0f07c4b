// The controls above a picture.

const BUTTON_ICONS = {
  close: "M4 4l8 8m0-8l-8 8",
  next: "M4 6l4 4 4-4",
  zoomOut: "M3 8h10",
  zoomIn: "M3 8h10M8 3v10",
  fit: "M2 5V2h3M11 2h3v3M14 11v3h-3M5 14H2v-3M6 6h4v4H6z",
  fullScreen: "M9 2h5v5M14 2L9.5 6.5M7 14H2V9M2 14l4.5-4.5",
  download: "M8 2v8M5 7l3 3 3-3M3 13.5h10",
};

function button(name, click, icon) {
  if (!icon) return html("button", { type: "button", click }, name);
  const picture = svg("svg", { viewBox: "0 0 16 16", "aria-hidden": true }, svg("path", { d: BUTTON_ICONS[icon] }));
  return html("button", { type: "button", title: name, "aria-label": name, click }, picture);
}

function chooser(name, options, choose) {
  const items = options.map((words) => html("option", {}, words));
  return html("select", { "aria-label": name, change: ({ target }) => choose(target.selectedIndex) }, ...items);
}

const STEPS = { "1 step": 1, "2 steps": 2, "3 steps": 3, "All steps": Infinity };

class Toolbar {
  constructor(viewer) {
    const { figure } = viewer;
    this.viewer = viewer;
    this.tabs = viewer.views.map((view) => this.tab(view));
    this.status = html("span", { class: "dg-status", role: "status" });
    this.runs = chooser("Run", viewer.runs, (run) => viewer.chooseRun(run));
    this.input = this.searchBox(`Find a ${figure.dataset.noun}`);
    this.next = button("Next match", () => viewer.finder.step(1, viewer), "next");
    this.next.hidden = true;
    this.near = button("Neighbourhood", () => viewer.showNear(viewer.steps ? 0 : this.chosenSteps));
    this.steps = chooser("Size of the neighbourhood", Object.keys(STEPS), () => viewer.showNear(this.chosenSteps));
    this.folding = [
      button("Collapse all", () => viewer.setFolded(viewer.model.groups)),
      button("Expand all", () => viewer.setFolded([])),
    ];
    this.zooming = [
      button("Zoom out", () => viewer.camera.zoom(1 / 1.3), "zoomOut"),
      button("Zoom in", () => viewer.camera.zoom(1.3), "zoomIn"),
      button("Fit", () => viewer.camera.fit(), "fit"),
    ];
    this.zooming[1].title = "Zoom in (or hold Ctrl and scroll)";
    this.fullScreen = button("Full screen", () => viewer.setFullScreen(!viewer.full), "fullScreen");
    this.element = html(
      "div",
      { class: "dg-toolbar" },
      this.tabs.length > 1 ? html("div", { role: "tablist", "aria-label": "Views" }, ...this.tabs) : "",
      viewer.runs.length > 1 ? this.runs : "",
      html("div", {}, this.input, this.next),
      this.status,
      html("div", {}, this.near, this.steps, ...this.folding),
      html(
        "div",
        {},
        ...this.zooming,
        this.fullScreen,
        button("Download SVG", () => download(viewer), "download"),
      ),
    );
  }

  get chosenSteps() {
    return STEPS[this.steps.value];
  }

  tab(view) {
    const { views } = this.viewer;
    const step = (by) => () => {
      const next = this.tabs.at((views.indexOf(view) + by) % views.length);
      next.focus();
      next.click();
    };
    const keydown = (event) => onKey(event, { ArrowLeft: step(-1), ArrowRight: step(1) });
    return filled(
      button(view.dataset.view, () => this.viewer.showView(view)),
      { role: "tab", keydown },
      [],
    );
  }

  // Typing marks the matches, and Enter goes through them.
  searchBox(name) {
    const { viewer } = this;
    const input = ({ target }) => viewer.finder.search(target.value, viewer);
    const keydown = (event) => onKey(event, { Enter: () => viewer.finder.step(event.shiftKey ? -1 : 1, viewer) });
    return html("input", { type: "search", placeholder: name, "aria-label": name, spellcheck: false, input, keydown });
  }

  say(words) {
    this.status.textContent = words;
  }

  update() {
    const { views, view, camera, model, selected, steps, run, full } = this.viewer;
    this.tabs.forEach((tab, index) => {
      filled(tab, { "aria-selected": views[index] === view, tabindex: views[index] === view ? 0 : -1 }, []);
    });
    this.runs.selectedIndex = run;
    if (steps) this.steps.selectedIndex = Object.values(STEPS).indexOf(steps);
    const onGraph = view === views[0];
    show(this.near, onGraph && selected !== null);
    show(this.steps, onGraph && steps);
    for (const each of this.folding) show(each, onGraph && model.groups.length);
    for (const each of this.zooming) each.disabled = !camera;
    this.near.setAttribute("aria-pressed", steps > 0);
    this.fullScreen.setAttribute("aria-pressed", full);
  }
}
