"""report.html in a real browser."""

import shutil

import pytest

from matrec.report.write import write_report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser
        browser.close()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a comparison's page, which must load nothing else and log no error."""
    page, requests, messages = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))

    def show(comparison):
        write_report(comparison, tmp_path, tmp_path)
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield show
    page.close()
    assert [url for url in requests if not url.startswith("data:")] == [(tmp_path / "report.html").as_uri()]
    assert not messages


def test_the_page_answers_which_method_to_use(show, make_comparison):
    comparison = make_comparison(skills=(0.9, 0.5), each=120, synthetic=True)
    page = show(comparison)
    assert page.inner_text("#command") == comparison.train_command("m0", "linear")
    assert page.inner_text("#verdict").startswith("The lead is real: m0 + linear")
    assert "2 ms" in page.inner_text("#winner")
    for section in ("header", "#winner", "#ranking", "#classes", "#methods", "#projection"):
        assert "synthetic" in page.inner_text(section)
    assert page.locator("#ranking tbody tr:visible").count() == 4
    page.uncheck("#every")
    assert page.locator("#ranking tbody tr:visible th").all_inner_texts() == ["m0 fast inference", "m1"]
    assert page.locator(".method[open] .chart polyline").count() == 2
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")

    answers = comparison.rows[1].predictions.query("classifier == 'linear'")
    wrong = answers[answers["predicted"] != comparison.labels[answers["image"]]]
    second = page.locator(".method").nth(1)
    second.locator("summary").click()
    assert second.locator("figure:visible").count() == 12
    worst = wrong["image"][wrong["probability"].idxmax()]
    assert second.locator(".mistakes small").first.inner_text() == comparison.paths[worst]


@pytest.mark.filterwarnings("error::UserWarning")
def test_names_stay_text(show, make_comparison):
    names = sorted(["<b id=bold>x</b>", '"a" & b', r"$\frac$", "{{ 1 + 1 }}", "木材", "_x", "long" * 30])
    page = show(make_comparison(classes=names))
    assert page.locator("#classes tbody th").all_text_contents() == names
    assert page.locator("#bold").count() == 0
    assert "synthetic" not in page.inner_text("body")


def test_many_classes_and_rows_fit_a_laptop_and_a_phone(show, make_comparison):
    page = show(make_comparison([0.9] * 25, [f"sample{index}" for index in range(61)], each=4, splits=1))
    assert page.locator("#ranking tbody tr:visible").count() == 25
    assert page.locator("#classes td").count() == 61 * 25
    assert page.evaluate(
        "[...document.querySelectorAll('.scroll')].every(e => e.scrollWidth <= e.clientWidth)"
    )
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
