// A new layout, for when groups collapse or only a neighbourhood is shown.
// Each open group is laid out by itself, innermost first, and is then one large node among its siblings.

const MAX_LANES = 40000; // in a group; past that, long wires may pass behind nodes

class Layout {
  // `sizeOf(node)` is a node's {width, height} or, for a group, that of its collapsed form.
  constructor({ nodes, homes, wires }, sizeOf, { down, measures }) {
    Object.assign(this, { homes, sizeOf, down, measures });
    const { margin, padding, header } = measures;
    this.lead = down ? { along: header, across: padding } : { along: padding, across: header };
    this.members = new Map([[TOP, new Set()]]);
    for (let node of nodes) {
      for (; node !== TOP; node = homes[node]) entry(this.members, homes[node], () => new Set()).add(node);
    }
    [this.slots, this.levels, this.legs] = [new Map(), new Map(), new Map()];
    const routes = wires.map((wire) => this.plan(wire));
    const groups = [...this.members.keys()].sort((a, b) => b - a);
    for (const group of groups) this.levels.set(group, this.level(group));
    for (const group of groups.reverse()) this.anchor(group);

    const top = this.levels.get(TOP);
    Object.assign(this, this.upright(0, 0, top.along + 2 * margin, top.across + 2 * margin));
    this.boxes = new Map([...this.slots].map(([node, slot]) => [node, this.box(slot)]));
    this.lines = routes.map((route) => ({ ...route.wire, ...this.line(route) }));
  }

  // A wire has a leg in each group that it leaves, one in the group that holds both ends, and one in each it enters.
  plan(wire) {
    const { homes } = this;
    const home = commonHome(homes)(homes[wire.source], homes[wire.target]);
    const route = { wire, leaves: [], enters: [] };
    const climb = (node, kind) => {
      for (; homes[node] !== home; node = homes[node]) {
        route[kind].push({ kind, node, route, inner: route[kind].at(-1) });
        entry(this.legs, homes[node]).push(route[kind].at(-1));
      }
      return node;
    };
    route.main = { kind: "main", route, source: climb(wire.source, "leaves"), target: climb(wire.target, "enters") };
    if (wire.source !== wire.target) entry(this.legs, home).push(route.main);
    return route;
  }

  level(group) {
    const [members, legs] = [[...this.members.get(group)], this.legs.get(group) ?? []];
    const mains = legs.filter((leg) => leg.kind === "main");
    const rank = ranksOf(
      members,
      mains.map((leg) => [leg.source, leg.target]),
    );
    const labelRanks = mains.filter((leg) => leg.route.wire.label).map((leg) => rank.get(leg.target) - 1);
    const used = [...new Set([...rank.values(), ...labelRanks])].sort((a, b) => a - b);
    const layerOf = new Map(used.map((value, layer) => [value, layer]));
    const level = new Level(used.length);
    for (const node of members) this.slots.set(node, level.add(layerOf.get(rank.get(node)), ...this.extent(node)));
    const [leaving, arriving] = [new Map(), new Map()];
    for (const leg of mains) {
      entry(leaving, leg.source).push(leg);
      entry(arriving, leg.target).push(leg);
    }
    for (const leg of legs) {
      leg.slots = [];
      if (leg.kind !== "main") this.sideLeg(level, leg);
      else this.mainLeg(level, leg, arriving.get(leg.target).length > leaving.get(leg.source).length);
    }
    level.settle(this.measures);
    level.inset = this.lead.across;
    // Top down, wires enter a group through its header, so they keep to the right of its title.
    for (const leg of legs.filter(({ kind }) => this.down && kind === "enters")) {
      level.inset = Math.max(level.inset, this.sizeOf(group).width - this.crossing(leg));
    }
    return level;
  }

  // A node's size along and across.
  extent(node) {
    let { width, height } = this.sizeOf(node);
    const level = this.levels.get(node);
    if (level) {
      const { padding, header } = this.measures;
      const inside = this.upright(0, 0, level.along, level.across);
      [width, height] = [Math.max(width, inside.width + (this.down ? level.inset : padding) + padding), inside.height + header + padding];
    }
    return this.down ? [height, width] : [width, height];
  }

  // How far from the centre of a group a wire crosses its border, given the wire's leg inside it.
  offset(node, leg) {
    return leg ? this.levels.get(node).inset + this.crossing(leg) - this.slots.get(node).across / 2 : 0;
  }

  // Where a leg leaves or enters its level.
  crossing(leg) {
    const slot = leg.slots.at(leg.kind === "leaves" ? -1 : 0);
    return slot ? slot.centre : this.slots.get(leg.node).centre + this.offset(leg.node, leg.inner);
  }

  sideLeg(level, leg) {
    const [slot, offset, { wire }] = [this.slots.get(leg.node), this.offset(leg.node, leg.inner), leg.route];
    if (level.lanes.size > MAX_LANES) return;
    if (leg.kind === "leaves") {
      leg.slots = level.lanesFor(`from ${wire.source} ${wire.look}`, slot.layer + 1, level.layers.length - 1);
      level.tie([slot, ...leg.slots], offset, 0);
    } else {
      leg.slots = level.lanesFor(`to ${wire.target} ${wire.look}`, 0, slot.layer - 1);
      level.tie([...leg.slots, slot], 0, offset);
    }
  }

  mainLeg(level, leg, shareTarget) {
    const { wire, leaves, enters } = leg.route;
    const [source, target] = [this.slots.get(leg.source), this.slots.get(leg.target)];
    leg.backwards = target.layer < source.layer;
    if (leg.backwards) {
      leg.slots = level.lanesFor(`back ${wire.source} ${wire.target}`, target.layer, source.layer);
      level.tie(leg.slots, 0, 0);
      leg.label = leg.slots.reverse()[0];
      return;
    }
    const key = `${shareTarget && !wire.label ? `to ${wire.target}` : `from ${wire.source}`} ${wire.look}`;
    if (level.lanes.size <= MAX_LANES)
      leg.slots = level.lanesFor(key, source.layer + 1, target.layer - (wire.label ? 2 : 1));
    if (wire.label) {
      const size = [wire.labelWidth + 6, 12];
      leg.label = level.add(target.layer - 1, ...(this.down ? size.reverse() : size));
      leg.slots.push(leg.label);
    }
    level.tie(
      [source, ...leg.slots, target],
      this.offset(leg.source, leaves.at(-1)),
      this.offset(leg.target, enters.at(-1)),
    );
  }

  // Give a group's level its corner in the whole picture.
  anchor(group) {
    const [level, slot] = [this.levels.get(group), this.slots.get(group)];
    const { from, side } = slot ? this.span(slot) : {};
    const { margin } = this.measures;
    level.corner = slot ? [from + this.lead.along, side - slot.across / 2 + level.inset] : [margin, margin];
  }

  // The stretch of its layer that a slot has to itself.
  span({ level, layer, centre }) {
    const [from, to] = level.bounds[layer].map((bound) => bound + level.corner[0]);
    return { from, to, side: centre + level.corner[1] };
  }

  upright(start, side, along, across) {
    if (this.down) return { x: side, y: start, width: across, height: along };
    return { x: start, y: side, width: along, height: across };
  }

  box(slot) {
    const { from, side } = this.span(slot);
    return this.upright(from, side - slot.across / 2, slot.along, slot.across);
  }

  // The straight stretches of a route, in order.
  stretches({ wire, leaves, main, enters }) {
    const [source, target] = [this.slots.get(wire.source), this.slots.get(wire.target)];
    const head = [{ ...this.span(source), from: this.span(source).from + source.along }];
    for (const leg of leaves) {
      head.push(...leg.slots.map((slot) => this.span(slot)));
      head.at(-1).to = this.span(this.slots.get(this.homes[leg.node])).to;
    }
    const tail = [{ ...this.span(target), from: this.span(target).from - 5, to: this.span(target).from }];
    for (const leg of enters) {
      tail.unshift(...leg.slots.map((slot) => this.span(slot)));
      tail[0].from = this.span(this.slots.get(this.homes[leg.node])).from;
    }
    const middle = main.slots.map((slot) => this.span(slot));
    const turned = ({ from, to, side }) => ({ from: to, to: from, side, way: -1 });
    return [...head, ...(main.backwards ? middle.map(turned) : middle), ...tail];
  }

  line(route) {
    if (route.wire.source === route.wire.target) {
      const { x, y, width } = this.boxes.get(route.wire.source);
      const [path, tip] = [`M${x + width - 38} ${y}c0-16 20-16 20 0`, `M${x + width - 22} ${y - 5}l4 5 3-6`];
      return { path, tip, x: x + width - 60, y: y - 7 };
    }
    const point = (at, side) => (this.down ? `${side} ${at}` : `${at} ${side}`);
    const stretches = this.stretches(route);
    let path = `M${point(stretches[0].from, stretches[0].side)}`;
    stretches.slice(1).forEach(({ from, side, way = 1 }, index) => {
      const { to, side: lastSide, way: lastWay = 1 } = stretches[index];
      if (side === lastSide && way === lastWay) return;
      const pull = way === lastWay ? Math.abs(from - to) / 2 : this.measures.margin;
      const curve = [point(to + lastWay * pull, lastSide), point(from - way * pull, side), point(from, side)];
      path += `L${point(to, lastSide)}C${curve.join(" ")}`;
    });
    const { to, side } = stretches.at(-1);
    const tip = `M${point(to - 5, side - 3)}L${point(to, side)} ${point(to - 5, side + 3)}`;
    const label = route.main.label && this.span(route.main.label);
    const { x, y } = label ? this.upright((label.from + label.to) / 2, label.side) : {};
    return { path: `${path}L${point(to, side)}`, tip: this.slots.get(route.wire.target).along ? tip : "", x, y };
  }
}
