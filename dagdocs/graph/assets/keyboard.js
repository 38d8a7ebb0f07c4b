// A picture is one stop for the Tab key, and its nodes are a second: the arrow keys pan the one and move among the other.

const STOPS = ":is(.dg-nodes, .dg-bars, .dg-frames) > :not([display])";
const WAYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function useKeyboard(camera, activate) {
  const { view } = camera;
  filled(
    view,
    { tabindex: 0, role: "tabpanel", "aria-label": `${view.dataset.view}: arrow keys pan, + and - zoom, 0 fits` },
    [],
  );
  view.addEventListener("keydown", (event) => {
    camera.dragged = false;
    const stop = event.target.closest(STOPS);
    const move = ([x, y]) => (stop ? goTo(camera, nextStop(view, stop, x, y) ?? stop) : camera.pan(-60 * x, -60 * y));
    const arrows = Object.fromEntries(Object.entries(WAYS).map(([key, way]) => [key, () => move(way)]));
    const zoom = (factor) => () => camera.zoom(factor);
    const press = stop ? { Enter: () => activate(stop), " ": () => activate(stop) } : {};
    onKey(event, { ...arrows, ...press, "+": zoom(1.3), "=": zoom(1.3), "-": zoom(1 / 1.3), 0: () => camera.fit() });
  });
  view.addEventListener("focusin", ({ target }) => target.matches(`${STOPS}:focus-visible`) && camera.reveal(target));
  for (const link of all(view, "a")) link.setAttribute("tabindex", -1); // the panel repeats them
  for (const node of all(view, "[data-node]")) node.setAttribute("role", "button");
  makeTabStop(view, camera.firstNode);
}

function makeTabStop(view, stop) {
  for (const other of all(view, "svg [tabindex='0']")) other.setAttribute("tabindex", -1);
  stop.setAttribute("tabindex", 0);
}

function goTo(camera, stop) {
  makeTabStop(camera.view, stop);
  camera.reveal(stop);
  stop.focus({ preventScroll: true });
}

// The nearest node or group name in a direction, preferring those straight ahead.
function nextStop(view, from, x, y) {
  const spot = (stop) => {
    const box = boxOf(stop);
    return "group" in stop.dataset ? [box.x + 30, box.y + 14] : [box.x + box.width / 2, box.y + box.height / 2];
  };
  const [fromX, fromY] = spot(from);
  let [best, least] = [null, Infinity];
  for (const stop of all(view, STOPS)) {
    const [toX, toY] = spot(stop);
    const ahead = (toX - fromX) * x + (toY - fromY) * y;
    const cost = ahead + 3 * Math.abs((toX - fromX) * y + (toY - fromY) * x);
    if (ahead > 1 && cost < least) [best, least] = [stop, cost];
  }
  return best;
}
