"""Pointing at the nodes and arcs of the first network on a page."""

_ON_SCREEN = """([names]) => {
    const { network, scene, paths, stage } = document.querySelector(".bn-network").view;
    const [from, to] = names.map(name => scene.nodes.findIndex(node => node.label === name));
    let point = network.getPosition(from);
    if (names.length === 2) {
        const path = paths[scene.edges.findIndex(edge => edge.from === from && edge.to === to)];
        const [a, b] = path.slice((path.length >> 1) - 1);
        point = { x: (a[0] + b[0]) / 2, y: (a[1] + b[1]) / 2 };
    }
    const { x, y } = network.canvasToDOM(point);
    const corner = stage.getBoundingClientRect();
    return [corner.x + x, corner.y + y];
}"""


def view(page, expression):
    """Evaluate JavaScript in which `view` is the NetworkView."""
    page.locator(".bn-stage canvas").first.wait_for()
    return page.locator(".bn-network").first.evaluate(f"({{ view }}) => {expression}")


def place(page, *names):
    """Where a node, or the middle of the arc between two, is on the screen."""
    return page.evaluate(_ON_SCREEN, [names])


def click(page, *names):
    page.mouse.click(*place(page, *names))


def drag(page, name, right, down):
    x, y = place(page, name)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + right, y + down, steps=12)
    page.mouse.up()


def positions(page):
    pairs = "view.scene.nodes.map(node => [node.label, view.network.getPosition(node.id)])"
    return {name: (at["x"], at["y"]) for name, at in view(page, pairs)}
