// What a viewer shows, as the fragment of an address: `#task-load&view=Sankey&run=Monday&near=2&open=eu&fold=us`.
// It begins with the anchor of the selected task or of the figure, and leaves out all that is as it was at first.

const EVERY_GROUP = "*";

class Address {
  constructor(viewer) {
    this.viewer = viewer;
    this.path = location.pathname;
  }

  // Put the viewer's state into the address, but leave an address alone that has nothing to do with it.
  write() {
    const { figure, panel } = this.viewer;
    const options = String(this.options());
    const row = panel.rows.get(panel.id);
    const anchor = row?.id || (panel.id === null ? figure.id : `${figure.id}:${panel.id}`);
    const isPlain = panel.id === null && !options;
    if (location.pathname !== this.path || (isPlain && !this.read(location.hash))) return;
    const hash = isPlain ? "" : `#${encodeURIComponent(anchor)}${options && "&"}${options}`;
    if (hash !== location.hash) history.replaceState(history.state, "", location.href.split("#")[0] + hash);
  }

  options() {
    const { view, views, run, runs, steps, selected, model, picture, firstFolded } = this.viewer;
    const options = new URLSearchParams();
    if (view !== views[0]) options.set("view", view.dataset.view);
    if (this.viewer.runChosen) options.set("run", runs[run]); // even the newest, which it will not stay
    if (steps) options.set("near", steps === Infinity ? "all" : steps);
    const folded = steps ? this.viewer.foldedBefore : this.viewer.folded;
    const aroundSelected = selected === null ? [] : model.around(selected);
    const opened = [...firstFolded].filter((group) => !folded.has(group) && !aroundSelected.includes(group));
    const closed = [...folded].filter((group) => !firstFolded.has(group));
    const list = (name, groups, isEvery) => {
      const ids = groups.map((group) => picture.frameOf(group).dataset.group);
      for (const id of isEvery && ids.length > 1 ? [EVERY_GROUP] : ids) options.append(name, id);
    };
    list("open", opened, !folded.size);
    list("fold", closed, folded.size === model.groups.length);
    return options;
  }

  // The task (or null) and the options that a fragment names, if it is one of this viewer's.
  read(hash) {
    const { figure, panel, model } = this.viewer;
    const [written, ...rest] = hash.slice(1).split("&");
    const anchors = [hash.slice(1), written, decoded(written)];
    const inFigure = anchors[2].startsWith(`${figure.id}:`) ? anchors[2].slice(figure.id.length + 1) : undefined;
    const row = anchors.map((anchor) => document.getElementById(anchor)).find((each) => panel.scope.contains(each));
    const task = model.numbers.get(row?.dataset.task ?? inFigure) ?? null;
    const options = new URLSearchParams(rest.join("&"));
    const isOurs = task !== null || (anchors[2] === figure.id && rest.length > 0);
    return isOurs ? { task, options } : null;
  }

  // Show what a fragment names. What it does not mention stays as it is.
  follow(hash) {
    const { viewer } = this;
    const { task, options } = this.read(hash) ?? {};
    if (!options) return false;
    const groups = (name) => {
      const ids = new Set(options.getAll(name));
      return viewer.model.groups.filter((g) => ids.has(EVERY_GROUP) || ids.has(viewer.picture.frameOf(g).dataset.group));
    };
    const view = viewer.views.find((each) => each.dataset.view === options.get("view"));
    const run = viewer.runs.indexOf(options.get("run"));
    const steps = Object.values(STEPS).find((each) => String(each) === options.get("near")?.replace("all", "Infinity"));
    if (view) viewer.showView(view);
    if (run >= 0) viewer.chooseRun(run);
    viewer.select(task);
    if (options.has("open") || options.has("fold")) {
      const opened = new Set([...groups("open"), ...(task === null ? [] : viewer.model.around(task))]);
      viewer.setFolded([...[...viewer.firstFolded].filter((group) => !opened.has(group)), ...groups("fold")]);
    }
    if (steps && task !== null) viewer.showNear(steps);
    if (run < 0 && options.has("run")) viewer.toolbar.say(`The run “${options.get("run")}” is no longer on this page.`);
    // After the browser's own jump to the anchor, which Firefox may make later than the next frame.
    const show = () => (viewer.figure.scrollIntoView({ block: "center" }), viewer.scrollToSelected());
    setTimeout(() => requestAnimationFrame(show));
    return true;
  }
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
