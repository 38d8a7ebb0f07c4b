// The graph behind a picture. Nodes are numbers: the tasks first, then one for each group.

const TOP = -1;

class Model {
  constructor({ down, homes, folded, edges, measures }, ids) {
    Object.assign(this, { down, homes, folded, measures, ids });
    this.numbers = new Map(ids.map((id, number) => [id, number]));
    this.groups = [...homes.keys()].slice(ids.length);
    // Each edge runs from all of its sources to all of its targets.
    this.edges = edges.map(([sources, targets, look = "", label = "", labelWidth = 0]) => ({
      sources: [sources].flat(),
      targets: [targets].flat(),
      look,
      label,
      labelWidth,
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
    const touching = (node) => this.touching[near].get(node) ?? [];
    const isReading = (edge) => edge.look.includes("dg-reading");
    for (let front = [start]; front.length && steps > 0; steps--) {
      const edges = front.flatMap(touching).filter((edge) => !isReading(edge));
      const ends = addNew(crossed, edges).flatMap((edge) => edge[far]);
      front = addNew(found, ends);
    }
    // Reading holds nothing up, so it leads no further.
    addNew(found, touching(start).filter(isReading).flatMap((edge) => edge[far]));
    found.delete(start);
    return found;
  }

  // What is drawn for a task: the outermost collapsed group around it, or else itself.
  shownAs(task, folded) {
    return this.around(task).findLast((group) => folded.has(group)) ?? task;
  }

  // The nodes and wires that show these tasks. Junctions get the numbers after the groups.
  visible(tasks, folded) {
    const drawn = new Map([...tasks].map((task) => [task, this.shownAs(task, folded)]));
    const homes = [...this.homes];
    const nodes = [...new Set(drawn.values())];
    const wires = new Map();
    const add = (source, target, { look, label = "", labelWidth = 0 }) =>
      wires.set([source, target, look, label].join(), { source, target, look, label, labelWidth });
    for (const edge of this.edges) {
      const ends = (side) => [...new Set(side.filter((task) => drawn.has(task)).map((task) => drawn.get(task)))];
      const [sources, targets] = [ends(edge.sources), ends(edge.targets)];
      const unlabelled = { look: edge.look };
      const manyToMany = sources.length > 1 && targets.length > 1;
      if (manyToMany && sources.length * targets.length >= this.measures.smallestBundle) {
        const junction = homes.length;
        homes.push([...sources, ...targets].map((end) => homes[end]).reduce(commonHome(homes)));
        nodes.push(junction);
        for (const source of sources) add(source, junction, unlabelled);
        for (const target of targets) add(junction, target, unlabelled);
        continue;
      }
      for (const source of sources) {
        for (const target of targets) {
          const direct = source < this.ids.length && target < this.ids.length;
          if (direct || source !== target) add(source, target, direct ? edge : unlabelled);
        }
      }
    }
    return { nodes, homes, wires: [...wires.values()] };
  }
}

// Add the items to a set, and return those that it lacked.
function addNew(set, items) {
  const added = [...new Set(items)].filter((item) => !set.has(item));
  for (const item of added) set.add(item);
  return added;
}

// The innermost group that holds both of two. A group's number is higher than its parent's.
const commonHome = (homes) => (first, second) => {
  while (first !== second) [first, second] = [Math.min(first, second), homes[Math.max(first, second)]];
  return first;
};
