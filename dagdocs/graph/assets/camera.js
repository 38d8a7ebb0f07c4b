// Pan and zoom for one picture. The page keeps the wheel, except in full screen, and vertical swipes
// unless some of the picture lies above or below the view.

const LEGIBLE = 0.7; // the scale at which a picture opens when it is too large to be shown whole
const SMALLEST_WHOLE = 0.5;

class Camera {
  constructor(view, nodes) {
    this.view = view;
    this.element = view.querySelector("svg");
    this.nodes = nodes;
    this.culling = new Culling(this.element, nodes);
    const { width, height } = this.element.viewBox.baseVal;
    this.size = this.firstSize = { width, height };
    this.element.removeAttribute("style");
    Object.assign(this, { x: 0, y: 0, scale: 1, moved: false, subject: null, pointers: new Map() });
    new ResizeObserver(() => this.refresh()).observe(view);
    view.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    view.addEventListener("pointerdown", (event) => this.press(event));
    view.addEventListener("pointermove", (event) => this.drag(event));
    view.addEventListener("dragstart", (event) => event.preventDefault());
    for (const name of ["pointerup", "pointercancel", "pointerleave"]) {
      view.addEventListener(name, (event) => this.pointers.delete(event.pointerId));
    }
    view.addEventListener("click", (event) => this.dragged && (event.preventDefault(), event.stopPropagation()), true);
  }

  get room() {
    return { width: this.view.clientWidth, height: this.view.clientHeight };
  }

  // The height at which the picture is as large as the page's width allows.
  heightFor(width) {
    const scale = Math.min(1, width / this.size.width);
    return this.size.height * (scale < SMALLEST_WHOLE ? LEGIBLE : scale);
  }

  get wholeScale() {
    return Math.min(1, this.room.width / this.size.width, this.room.height / this.size.height);
  }

  // The nodes that are marked as added, removed or changed or, if none is, the ends of the edges that are.
  changedAmong(nodes) {
    const changed = ":is(.dg-added, .dg-removed, .dg-changed)";
    const marked = nodes.filter((node) => node.matches(changed));
    const ends = all(this.element, `${changed}[data-ends]`).flatMap((edge) => edge.dataset.ends.split(" "));
    const rewired = new Set(ends.map((end) => this.nodes[end]));
    return marked.length ? marked : nodes.filter((node) => rewired.has(node));
  }

  // The node at which reading begins: the most central of the first layer, or of the first that holds a change.
  get firstNode() {
    if (this.first) return this.first;
    const down = this.element.classList.contains("dg-down");
    const [along, across, breadth] = down ? ["y", "x", "width"] : ["x", "y", "height"];
    const offCentre = (box) => Math.abs(2 * box[across] + box[breadth] - this.size[breadth]);
    const shown = this.nodes.filter((node) => !node.hasAttribute("display"));
    const changed = this.changedAmong(shown);
    const placed = (changed.length ? changed : shown).map((node) => [node, boxOf(node)]);
    return (this.first = placed.sort(([, a], [, b]) => a[along] - b[along] || offCentre(a) - offCentre(b))[0][0]);
  }

  // Start again, with a picture that has been arranged anew.
  restart({ width, height }) {
    Object.assign(this, { size: { width, height }, subject: null, moved: false, first: null });
    makeTabStop(this.view, this.firstNode);
    this.refresh();
  }

  refresh() {
    if (!this.room.width) return;
    if (this.moved) this.apply();
    else this.open();
    if (this.subject) this.reveal(this.subject);
  }

  // Show everything if that is legible, or else where reading begins.
  open() {
    this.moved = false;
    if (this.wholeScale >= SMALLEST_WHOLE)
      return this.centreOn(this.size.width / 2, this.size.height / 2, this.wholeScale);
    const first = boxOf(this.firstNode);
    const inside = (wish, size, room) => (size < room ? size / 2 : clamp(wish, room / 2, size - room / 2));
    const x = inside(first.x + first.width / 2, this.size.width, this.room.width / LEGIBLE);
    this.centreOn(x, inside(first.y, this.size.height, this.room.height / LEGIBLE), LEGIBLE);
  }

  fit() {
    this.moved = this.wholeScale < SMALLEST_WHOLE;
    this.subject = null;
    this.centreOn(this.size.width / 2, this.size.height / 2, this.wholeScale);
  }

  centreOn(x, y, scale) {
    Object.assign(this, { scale, x: x - this.room.width / scale / 2, y: y - this.room.height / scale / 2 });
    this.apply();
  }

  // Bring a node into sight, and keep it there while the view changes size.
  reveal(node) {
    this.subject = node;
    if (!this.room.width) return;
    const { x, y, width, height } = boxOf(node);
    const [right, bottom] = [this.x + this.room.width / this.scale, this.y + this.room.height / this.scale];
    const inSight = x >= this.x && y >= this.y && x + width <= right && y + height <= bottom;
    if (inSight && this.scale >= SMALLEST_WHOLE) return;
    this.centreOn(x + Math.min(width, 300) / 2, y + Math.min(height, 200) / 2, Math.max(this.scale, LEGIBLE));
  }

  pan(right, down) {
    Object.assign(this, { moved: true, subject: null, x: this.x - right / this.scale, y: this.y - down / this.scale });
    this.apply();
  }

  // Zoom about a point of the window, or about the middle of the view.
  zoom(factor, point) {
    const { left, top, width, height } = this.view.getBoundingClientRect();
    const [x, y] = point ? [point.x - left, point.y - top] : [width / 2, height / 2];
    const scale = clamp(this.scale * factor, this.wholeScale / 2, 4);
    const shift = 1 / this.scale - 1 / scale;
    Object.assign(this, { moved: true, subject: null, scale, x: this.x + x * shift, y: this.y + y * shift });
    this.apply();
  }

  apply() {
    const [width, height] = [this.room.width / this.scale, this.room.height / this.scale];
    if (!width) return;
    // Some of the picture always stays in sight.
    this.x = clamp(this.x, -width * 0.9, Math.max(0, this.size.width - width * 0.1));
    this.y = clamp(this.y, -height * 0.9, Math.max(0, this.size.height - height * 0.1));
    this.culling.showAround(this.x, this.y, width, height);
    this.view.classList.toggle("dg-taller", this.y > 1 || this.y + height < this.size.height - 1);
    this.element.setAttribute("viewBox", `${this.x} ${this.y} ${width} ${height}`);
  }

  wheel(event) {
    if (!event.ctrlKey && !event.metaKey && !this.view.closest(".dg-full")) return;
    event.preventDefault();
    this.zoom(Math.exp(-clamp(event.deltaY * (event.deltaMode ? 16 : 1), -40, 40) / 150), event);
  }

  press(event) {
    this.dragged = false;
    if (event.button === 0) this.pointers.set(event.pointerId, { x: event.x, y: event.y });
  }

  drag(event) {
    const [last, now] = [this.pointers.get(event.pointerId), { x: event.x, y: event.y }];
    const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
    if (!last || (!this.dragged && distance(last, now) < 4)) return;
    this.dragged = true;
    this.view.setPointerCapture(event.pointerId);
    const other = [...this.pointers.values()].find((pointer) => pointer !== last);
    if (other) this.zoom(distance(now, other) / (distance(last, other) || 1), other);
    this.pan((now.x - last.x) / this.pointers.size, (now.y - last.y) / this.pointers.size);
    this.pointers.set(event.pointerId, now);
  }
}
