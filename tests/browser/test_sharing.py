"""The report from disk with no network, and a project across a restart of the server."""

import bnengine as bn
from tests.browser import driver, picture
from tests.share import studies

NAMES = [
    "</script><script>window.hacked=1</script>",
    "<img src=x onerror=window.hacked=1>",
    "![a](http://example.org/a.png) *b*",
    "\"q\" 'r' {{ 7 * 7 }} \\",
]


def test_the_report_draws_offline_and_shows_names_as_text(visit, tmp_path):
    table = studies.plain_study().table.replace({"yes": NAMES[0]}).set_axis(NAMES, axis=1)
    study = studies.study_of(table, constraints=bn.Constraints(tiers=[NAMES[:1], NAMES[1:]]))
    support = bn.bootstrap(study.run.result, replicates=2)
    study.arrange({NAMES[3]: (400.0, 50.0)})
    bn.save(study, tmp_path / "report.html", support=support, title=NAMES[0], notes=NAMES[1])
    page, requests = visit("about:blank", offline=True), []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", requests.append)
    page.goto((tmp_path / "report.html").as_uri())

    assert picture.view(page, "view.scene.nodes.map(node => node.label)") == sorted(NAMES)
    moved = picture.view(page, f"view.network.getPosition({sorted(NAMES).index(NAMES[3])})")
    assert moved == {"x": 400, "y": 50}
    assert picture.view(
        page,
        """[...view.stage.querySelectorAll("canvas")].some(canvas => canvas.getContext("2d")
            .getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean))""",
    )
    assert (page.title(), page.locator("header .prose").inner_text()) == (NAMES[0], NAMES[1])
    assert page.locator("#scores td:first-child").all_inner_texts()[:4] == NAMES
    assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
    assert page.evaluate("window.hacked") is None
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    page.emulate_media(media="print")
    assert page.locator(".bn-still").is_visible()
    assert not page.locator("nav").is_visible()


def screens(page):
    """What the pages of results say, and where the nodes stand."""
    seen = {}
    for step in "Network", "Stability", "Effects", "Share":
        driver.go(page, step)
        if step == "Effects":
            seen["answer"] = page.get_by_role("heading", name="With smoker = yes").inner_text()
            page.get_by_role("tab", name="Direct effects").click()
            page.get_by_text("The intervals treat the network as given").wait_for()
            driver.settle(page)
        seen[step] = page.get_by_test_id("stMain").inner_text()
        if step == "Network":
            seen["places"] = picture.view(page, "view.network.getPositions()")
    return seen


def open_project(page, path):
    driver.settle(page)
    page.get_by_text("Open a saved project").first.click()
    page.get_by_label("Open a saved project").locator("input[type=file]").set_input_files(path)
    page.get_by_role("heading", name="Network", level=1).wait_for()
    page.locator(".bn-stage canvas").first.wait_for()
    driver.settle(page)


def test_a_project_gives_the_same_screens_on_another_server(page, visit, tmp_path):
    bn.save(studies.with_findings(studies.plain_study()), tmp_path / "a.bnproject", rows=True)
    open_project(page, tmp_path / "a.bnproject")
    picture.drag(page, "diet", 90, 20)
    driver.settle(page)
    before = screens(page)
    page.get_by_text("Include the rows").click()
    page.get_by_text("with any identifiers").wait_for()
    driver.settle(page)
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save the project").click()
    assert saving.value.suggested_filename == "clinic-with-rows.bnproject"
    saving.value.save_as(tmp_path / "b.bnproject")
    assert "diet" in bn.open_project(tmp_path / "b.bnproject").layout

    with driver.running() as restarted:
        page = visit(restarted)
        open_project(page, tmp_path / "b.bnproject")
        assert screens(page) == before
        with page.expect_download() as saving:
            page.get_by_role("button", name="Download the report").click()
        assert "per 10 years" in saving.value.path().read_text("utf-8")


def test_notes_typed_just_before_the_click_are_in_the_file(page, tmp_path):
    bn.save(studies.plain_study(), tmp_path / "a.bnproject")
    open_project(page, tmp_path / "a.bnproject")
    driver.go(page, "Share")
    page.get_by_role("button", name="Edit title and notes").click()
    page.get_by_role("textbox", name="Notes").fill("A last thought")
    page.get_by_role("button", name="Done").click()
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save the project").click()
    assert bn.open_project(saving.value.path()).notes == "A last thought"
