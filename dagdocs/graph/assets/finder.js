// Marks some tasks and steps through them. The viewers within a `data-dg-together` element share one finder.

const finders = new WeakMap();

class Finder {
  static of(viewer) {
    const finder = entry(finders, viewer.figure.closest("[data-dg-together]") ?? viewer.figure, () => new Finder());
    finder.viewers.push(viewer);
    return finder;
  }

  constructor() {
    Object.assign(this, { viewers: [], matches: [], at: -1, source: null });
  }

  // `source` tells where the matches come from: a text, or an entry of the legend.
  mark(source, tasksOf) {
    this.matches = this.viewers.flatMap((viewer) => tasksOf(viewer).map((task) => ({ viewer, task })));
    Object.assign(this, { source, at: -1 });
    for (const viewer of this.viewers) {
      viewer.matches = this.matches.filter((match) => match.viewer === viewer).map((match) => match.task);
      viewer.light();
    }
  }

  // Mark the tasks whose id or name holds the text. Exact matches come first, and then those of this viewer.
  search(text, here) {
    const wanted = text.trim().toLowerCase();
    const holds = (viewer, task) => viewer.namesOf(task).some((name) => name.includes(wanted));
    this.mark(text, (viewer) => (wanted ? viewer.tasks.filter((task) => holds(viewer, task)) : []));
    const rank = ({ viewer, task }) => 2 * viewer.namesOf(task).includes(wanted) + (viewer === here);
    this.matches.sort((a, b) => rank(b) - rank(a));
    const first = this.matches.find((match) => match.viewer === here)?.task;
    if (first !== undefined) {
      here.reveal(first);
      if (here.elementOf(first)?.getBoundingClientRect().bottom > visualViewport.height) here.toolbar.element.scrollIntoView();
    }
    this.report(wanted ? `${this.matches.length || "None"} found` : "");
  }

  // Each press of a legend's entry goes to the next of its tasks.
  stepThrough(legendEntry, here) {
    const tasks = legendEntry.dataset.tasks.trim().split(/ +/).map(Number);
    if (this.source !== legendEntry) this.mark(legendEntry, (viewer) => (viewer === here ? tasks : []));
    this.step(1, here);
  }

  step(by, here) {
    const count = this.matches.length;
    if (!count) return;
    this.at = (Math.max(this.at, by < 0 ? 0 : -1) + by + count) % count;
    const { viewer, task } = this.matches[this.at];
    this.report(`${this.at + 1} of ${count}`);
    if (viewer !== here) {
      here.setFullScreen(false);
      here.select(null);
      viewer.toolbar.input.focus({ preventScroll: true });
    }
    viewer.select(task);
    // A phone's keyboard would cover the task.
    if (matchMedia("(pointer: coarse)").matches) viewer.toolbar.input.blur();
    requestAnimationFrame(() => {
      viewer.toolbar.element.scrollIntoView({ block: viewer === here ? "nearest" : "start" });
      viewer.scrollToSelected();
    });
  }

  report(words) {
    const text = typeof this.source === "string" ? this.source : "";
    for (const { toolbar } of this.viewers) {
      if (toolbar.input.value !== text) toolbar.input.value = text;
      toolbar.say(words);
      show(toolbar.next, this.matches.length > 1);
    }
  }
}
