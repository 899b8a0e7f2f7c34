// The network beside the cards. A click on a node goes to its card, and each node that a scenario
// changes is tagged with its new value.

class Picture {
  constructor(parent, scene, chosen) {
    this.view = new NetworkView(parent);
    this.view.show(scene);
    this.view.onSelect = (selection) => {
      this.view.select(null); // A selection would dim the very nodes that respond.
      if (selection?.node !== undefined) chosen(scene.nodes[selection.node].label);
    };
    this.ruler = element("canvas").getContext("2d");
    this.ruler.font = "12px sans-serif";
  }

  // `tagOf` gives the text for a node's name.
  tag(tagOf) {
    for (const node of this.view.scene.nodes) {
      node.badge = tagOf(node.label);
      node.tag = [this.ruler.measureText(node.badge).width + 10, 16];
      node.at = [node.x, node.y + node.extent[1] / 2 + 5];
    }
    this.view.network.redraw();
  }
}
