// One network on a page. vis-network keeps the nodes and arcs and handles dragging, zooming,
// selection and tooltips. Its own curves cannot bend round nodes, so paint.js does the painting.

const OPTIONS = {
  autoResize: false,
  physics: false,
  layout: { improvedLayout: false },
  edges: { smooth: false },
  interaction: {
    hover: true,
    hoverConnectedEdges: false,
    tooltipDelay: 450,
    zoomSpeed: 0.6,
    keyboard: { enabled: true, bindToWindow: false, autoFocus: false },
  },
};
const MARGIN = 22;
const LARGEST_SCALE = 1.2;
const LEGIBLE_SCALE = 0.7;

function addTo(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

class NetworkView {
  static made = 0;
  onSelect = () => {};
  onMove = () => {};

  constructor(parent) {
    this.root = addTo(parent, "div", { className: "bn-network" });
    this.root.view = this;
    this.addTools();
    this.stage = addTo(this.root, "div", { className: "bn-stage", role: "group" });
    this.legend = addTo(this.root, "div", { className: "bn-legend" });
    this.network = new vis.Network(this.stage, {}, OPTIONS);
    this.listen();
  }

  addTools() {
    const tools = addTo(this.root, "div", { className: "bn-tools" });
    const fillScreen = () =>
      document.fullscreenElement ? document.exitFullscreen() : this.root.requestFullscreen();
    this.names = addTo(tools, "datalist", { id: `bn-names-${NetworkView.made++}` });
    this.search = addTo(tools, "input", { type: "search", placeholder: "Find a variable" });
    this.search.ariaLabel = this.search.placeholder;
    this.search.setAttribute("list", this.names.id);
    this.search.oninput = () => this.find(this.search.value);
    for (const [textContent, title, onclick] of [
      ["+", "Zoom in (or hold Ctrl and scroll)", () => this.zoom(1.3)],
      ["−", "Zoom out", () => this.zoom(1 / 1.3)],
      ["Fit", "Show the whole network", () => this.fit()],
      ["Full screen", "Fill the screen, or leave it", fillScreen],
    ]) {
      addTo(tools, "button", { type: "button", textContent, title, ariaLabel: title, onclick });
    }
  }

  listen() {
    const { network, root, stage } = this;
    // Plain scrolling belongs to the page.
    const keepFromVis = (event) =>
      event.ctrlKey || event.metaKey || document.fullscreenElement || event.stopPropagation();
    stage.addEventListener("wheel", keepFromVis, { capture: true });
    network.on("click", ({ nodes, edges }) => {
      this.select(nodes.length ? { node: nodes[0] } : edges.length ? { arc: edges[0] } : null);
      this.onSelect(this.selection);
      // A tooltip would hide the very neighbours that the click picks out.
      stage.classList.toggle("bn-quiet", nodes.length > 0);
    });
    network.on("blurNode", () => stage.classList.remove("bn-quiet"));
    network.on("dragging", ({ nodes }) => nodes.length && this.reroute(nodes[0]));
    network.on("dragEnd", ({ nodes }) => {
      if (!nodes.length) return;
      this.reroute(nodes[0]);
      this.onMove(this.boxes().map(({ x, y }) => [x, y]));
    });
    network.on("zoom", () => (this.zoomed = true));
    for (const kind of ["Node", "Edge"]) {
      network.on(`hover${kind}`, () => (stage.style.cursor = "pointer"));
      network.on(`blur${kind}`, () => (stage.style.cursor = ""));
    }
    new ResizeObserver(() => root.clientWidth === this.width || this.fit()).observe(root);
    root.addEventListener("fullscreenchange", () => this.fit());
    // The style sheet gives `color` a transition, so that a change of theme raises this event.
    root.addEventListener("transitionend", () => this.repaint());
  }

  // Selects the variable of this name, or else the first whose name contains it.
  find(text) {
    const names = this.scene.nodes.map(({ label }) => label.toLowerCase());
    const wanted = text.trim().toLowerCase();
    const exact = names.indexOf(wanted);
    const node = exact < 0 ? names.findIndex((name) => wanted && name.includes(wanted)) : exact;
    this.reveal(node < 0 ? null : { node });
    this.onSelect(this.selection);
  }

  // For a selection that was not made by pointing, and so may be out of sight or too small to read.
  reveal(selection) {
    if (JSON.stringify(selection) === JSON.stringify(this.selection)) return;
    this.select(selection);
    if (!selection) return this.fit();
    const scale = this.network.getScale();
    if (scale >= 0.8 * LEGIBLE_SCALE && !this.zoomed && !this.scene.crowded) return;
    const position = this.box(this.scene.nodes[selection.node ?? this.scene.edges[selection.arc].to]);
    this.network.moveTo({ position, scale: Math.max(scale, 0.85) });
    this.zoomed = true;
  }

  // Returns whether the scene is a new one.
  show(scene) {
    const text = JSON.stringify(scene);
    if (text === this.shown) return false;
    const camera = { position: this.network.getViewPosition(), scale: this.network.getScale() };
    const names = (some) => JSON.stringify(some?.nodes.map(({ label }) => label));
    if (names(scene) !== names(this.scene)) this.zoomed = false;
    this.search.hidden = !scene.searchable;
    this.names.replaceChildren(...scene.nodes.map(({ label }) => new Option("", label)));
    Object.assign(this, { scene, shown: text, selection: null, blanket: null });
    this.readTheme();
    this.paths = scene.edges.map((arc) => arc.path);
    this.root.classList.toggle("bn-large", scene.nodes.length > 15);
    this.stage.ariaLabel = scene.description;
    this.network.setData(structuredClone({ nodes: scene.nodes, edges: scene.edges }));
    scene.nodes.forEach((node) => this.adoptNode(node));
    scene.edges.forEach((arc) => this.adoptArc(arc));
    this.zoomed ? this.network.moveTo(camera) : this.fit();
    this.repaint();
    return true;
  }

  adoptNode(node) {
    const body = this.network.body.nodes[node.id];
    body.isBoundingBoxOverlappingWith = () => true;
    body.isOverlappingWith = ({ left, top }) => covers(this.box(node), [left, top], 0);
    body.draw = (ctx) => {
      const selected = this.selection?.node === node.id;
      const dimmed = this.blanket && !this.blanket.nodes.has(node.id);
      paintNode(ctx, node, [body.x, body.y], this.theme, { selected, hover: body.hover, dimmed });
      return {};
    };
  }

  adoptArc(arc) {
    const body = this.network.body.edges[arc.id];
    // In a crowd the arcs are pale, so that the names and the arcs of a selected node stand out.
    const pale = this.scene.crowded ? 0.4 : 1;
    const alpha = () => {
      if (this.blanket) return this.blanket.arcs.includes(arc) && !arc.faded ? 1 : pale * FADED;
      return arc.faded ? pale * FADED : arc.colour ? 1 : pale;
    };
    const distance = (x, y) => distanceToPath(this.paths[arc.id], x, y);
    body.edgeType.getDistanceToEdge = (...ends) => distance(...ends.slice(-2));
    body.draw = (ctx) => {
      const selected = this.selection?.arc === arc.id;
      const state = { selected, hover: body.hover, alpha: alpha() };
      paintArc(ctx, arc, this.paths[arc.id], this.theme, state);
    };
    // vis calls this after all the arcs and nodes, which is when labels should be painted.
    body.drawArrows = (ctx) => {
      if (!arc.label) return;
      const path = this.paths[arc.id];
      const spot = path === arc.path ? arc.at : path[path.length >> 1];
      ctx.save();
      ctx.globalAlpha = alpha();
      paintTag(ctx, arc.label, spot, arc.tag, this.theme.text, false);
      ctx.restore();
    };
  }

  box(node) {
    const { x, y } = this.network.body.nodes[node.id];
    return { x, y, size: node.extent };
  }

  boxes() {
    return this.scene.nodes.map((node) => this.box(node));
  }

  reroute(moved) {
    const boxes = this.boxes();
    const { x, y, size } = boxes[moved];
    const { crowded } = this.scene; // Then bending round every node would make the drag stutter.
    const spine = [-0.4, -0.2, 0, 0.2, 0.4].map((share) => x + share * size[0]);
    for (const { id, from, to } of this.scene.edges) {
      const hit = (at) => distanceToPath(this.paths[id], at, y) < 0.6 * size[1];
      if ((crowded || !spine.some(hit)) && from !== moved && to !== moved) continue;
      const others = boxes.filter((_, node) => !crowded && node !== from && node !== to);
      this.paths[id] = bow(boxes[from], boxes[to], others);
    }
    this.network.redraw();
  }

  // `selection` is {node: id}, {arc: id} or null. A node dims all but its Markov blanket.
  select(selection) {
    const { edges } = this.scene;
    const node = selection?.node;
    const heads = [node, ...edges.filter(({ from }) => from === node).map(({ to }) => to)];
    const arcs = edges.filter(({ to }) => heads.includes(to));
    const nodes = new Set([...heads, ...arcs.map(({ from }) => from)]);
    Object.assign(this, { selection, blanket: node === undefined ? null : { nodes, arcs } });
    this.network.redraw();
  }

  fit() {
    this.width = this.root.clientWidth;
    if (!this.scene || !this.width) return;
    const points = [this.scene.bounds.slice(0, 2), this.scene.bounds.slice(2)];
    for (const { x, y, size } of this.boxes()) {
      points.push([x - size[0] / 2, y - size[1] / 2], [x + size[0] / 2, y + size[1] / 2]);
    }
    const [[left, right], [top, bottom]] = [0, 1].map((axis) =>
      [Math.min, Math.max].map((end) => end(...points.map((point) => point[axis]))),
    );
    const full = document.fullscreenElement === this.root;
    // It stays within the window, of which it takes more if the names would be too small to read.
    const legible = Math.min(LEGIBLE_SCALE * (bottom - top) + 2 * MARGIN, innerHeight - 270);
    const onPage = Math.max(420, 0.62 * innerHeight, legible);
    const onScreen = innerHeight - this.legend.offsetHeight - this.stage.offsetTop;
    const room = full ? onScreen : onPage;
    const scale = Math.min(
      (full ? 2 : 1) * LARGEST_SCALE,
      (this.width - 2 * MARGIN) / (right - left),
      (room - 2 * MARGIN) / (bottom - top),
    );
    const height = full ? room : Math.max(220, scale * (bottom - top) + 2 * MARGIN);
    this.stage.style.height = `${Math.round(height)}px`;
    this.network.setSize("100%", "100%");
    this.network.moveTo({ position: { x: (left + right) / 2, y: (top + bottom) / 2 }, scale });
    this.network.redraw();
    this.zoomed = false;
  }

  zoom(factor) {
    this.network.moveTo({ scale: this.network.getScale() * factor });
    this.zoomed = true;
  }

  readTheme() {
    const text = getComputedStyle(this.root).color;
    const dark = Number(text.match(/[\d.]+/g)?.[1]) > 128;
    this.theme = { text, dark, arc: dark ? "#aab2bf" : "#59626f" };
    this.root.classList.toggle("bn-dark", dark);
  }

  repaint() {
    this.readTheme();
    this.network.redraw();
    this.legend.replaceChildren();
    if (this.scene.caption) addTo(this.legend, "strong", { textContent: this.scene.caption });
    for (const { caption, node, arc } of this.scene.legend) {
      const entry = addTo(this.legend, "span");
      const ctx = addTo(entry, "canvas", { width: 120, height: 54 }).getContext("2d");
      entry.append(caption);
      ctx.scale(3, 3);
      if (arc) paintArc(ctx, arc, [[2, 9], [38, 9]], this.theme);
      if (!node) continue;
      ctx.scale(0.5, 0.5);
      paintNode(ctx, node, [46, 18], this.theme);
    }
  }
}
