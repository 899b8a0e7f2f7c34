"""A study of calves on farms, from a messy file to a report and back, by clicks alone."""

from playwright.sync_api import expect

from bnengine.examples import EXAMPLES
from tests.browser import picture
from tests.browser.driver import go, settle, upload


def click(page, name):
    page.get_by_role("button", name=name).click()
    settle(page)


def save(page, button, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    path = folder / download.value.suggested_filename
    download.value.save_as(path)
    return path


def test_from_a_messy_file_to_a_report_and_a_colleague(page, visit, server, tmp_path):
    table = EXAMPLES["herd"].table()[["farm", "sex", "birth_weight", "colostrum", "pneumonia"]]
    table.loc[3, "birth_weight"] = None
    file = tmp_path / "calves.csv"
    text = table.to_csv(index=False, sep=";", decimal=",", na_rep="nicht gewogen")
    file.write_bytes(f"Kälber\n\n{text}".encode("cp1252"))
    main = page.get_by_test_id("stMain")

    page.locator("input[type=file]").first.set_input_files(file)
    click(page, "as missing")
    go(page, "Variables")
    expect(main).to_contain_text("imputed in 1 row")
    click(page, "Make it the cluster")
    go(page, "Constraints")
    expect(page.locator("[class*=st-key-tier-0]")).to_contain_text("sex")
    go(page, "Learn")
    page.get_by_role("button", name="Learn", exact=True).click()
    page.locator(".bn-stage canvas").wait_for()
    settle(page)
    picture.click(page, "birth_weight")
    expect(main).to_contain_text("Mean difference (95% interval) for birth_weight")
    expect(main).to_contain_text("(1 | farm)")

    go(page, "Share")
    click(page, "Edit title and notes")
    page.get_by_role("textbox", name="Title").fill("Calves")
    click(page, "Done")
    report = save(page, "Download the report", tmp_path)
    assert report.name == "calves-report.html"
    assert "Ignoring clusters" in report.read_text("utf-8")

    colleague = visit(server)
    colleague.get_by_text("Open a saved project").first.click()
    project = save(page, "Save the project", tmp_path)
    colleague.get_by_label("Open a saved project").locator("input").set_input_files(project)
    colleague.locator(".bn-stage canvas").wait_for()
    go(colleague, "Data")
    upload(colleague, file)
    expect(colleague.get_by_test_id("stSidebar")).to_contain_text("1,000 rows")
    expect(colleague.get_by_test_id("stSidebar")).to_contain_text("Up to date")


def test_a_page_that_is_opened_under_a_progress_bar_is_drawn(page):
    page.get_by_role("button", name="Learn its network").first.click()
    page.locator(".bn-stage canvas").wait_for()
    go(page, "Teach")
    go(page, "Stability")
    page.get_by_role("spinbutton", name="Replicates").fill("10000")
    page.get_by_role("button", name="Measure stability").click()
    page.get_by_role("button", name="Cancel").wait_for()
    page.get_by_test_id("stSidebar").get_by_role("link", name="Teach").click()
    page.get_by_role("button", name="Analyse these data").click()
    expect(page.get_by_test_id("stMain")).to_contain_text("(simulated): 200 rows")
    click(page, "Cancel")
    expect(page.get_by_test_id("stMain")).to_contain_text("(simulated): 200 rows")
