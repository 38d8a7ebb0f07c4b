// The graph behind a picture. Nodes are numbers: the tasks first, then one for each group.

const TOP = -1;
const SMALLEST_BUNDLE = 9;

class Model {
  constructor({ down, homes, folded, edges }, ids) {
    Object.assign(this, { down, homes, folded, ids });
    this.numbers = new Map(ids.map((id, number) => [id, number]));
    this.groups = [...homes.keys()].slice(ids.length);
    // Each edge runs from all of its sources to all of its targets.
    this.edges = edges.map(([sources, targets, look = "", label = ""]) => ({
      sources: [sources].flat(),
      targets: [targets].flat(),
      look,
      label,
    }));
    this.touching = { sources: new Map(), targets: new Map() };
    for (const edge of this.edges) {
      for (const side in this.touching) for (const node of edge[side]) entry(this.touching[side], node).push(edge);
    }
  }

  // The groups around a node, innermost first.
  around(node) {
    const groups = [];
    for (let home = this.homes[node]; home !== TOP; home = this.homes[home]) groups.push(home);
    return groups;
  }

  upstream(node, steps) {
    return this.reach(node, "targets", "sources", steps);
  }

  downstream(node, steps) {
    return this.reach(node, "sources", "targets", steps);
  }

  reach(start, near, far, steps = Infinity) {
    const [found, crossed] = [new Set(), new Set()];
    for (let front = [start]; front.length && steps > 0; steps--) {
      const edges = front.flatMap((node) => this.touching[near].get(node) ?? []);
      const ends = edges.filter((edge) => !crossed.has(edge) && crossed.add(edge)).flatMap((edge) => edge[far]);
      front = ends.filter((node) => !found.has(node) && found.add(node));
    }
    found.delete(start);
    return found;
  }

  // What is drawn for a task: the outermost collapsed group around it, or else itself.
  standIn(task, folded) {
    return this.around(task).findLast((group) => folded.has(group)) ?? task;
  }

  // The nodes and wires that show these tasks. Junctions get the numbers after the groups.
  visible(tasks, folded) {
    const drawn = new Map([...tasks].map((task) => [task, this.standIn(task, folded)]));
    const homes = [...this.homes];
    const nodes = [...new Set(drawn.values())];
    const wires = new Map();
    const add = (source, target, look, label) =>
      wires.set([source, target, look, label].join(), { source, target, look, label });
    for (const edge of this.edges) {
      const ends = (side) => [...new Set(side.filter((task) => drawn.has(task)).map((task) => drawn.get(task)))];
      const [sources, targets] = [ends(edge.sources), ends(edge.targets)];
      const many = Math.min(sources.length, targets.length) > 1 && sources.length * targets.length >= SMALLEST_BUNDLE;
      if (many) {
        const junction = homes.push([...sources, ...targets].map((end) => homes[end]).reduce(commonHome(homes))) - 1;
        nodes.push(junction);
        for (const source of sources) add(source, junction, edge.look, "");
        for (const target of targets) add(junction, target, edge.look, "");
        continue;
      }
      for (const source of sources) {
        for (const target of targets) {
          const direct = source < this.ids.length && target < this.ids.length;
          if (direct || source !== target) add(source, target, edge.look, direct ? edge.label : "");
        }
      }
    }
    return { nodes, homes, wires: [...wires.values()] };
  }
}

// The innermost group that holds both of two. A group's number is higher than its parent's.
const commonHome = (homes) => (first, second) => {
  while (first !== second) [first, second] = [Math.min(first, second), homes[Math.max(first, second)]];
  return first;
};
