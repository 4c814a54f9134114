"""report.html in a real browser."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from matrec.report.write import write_report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")

NOTHING_SCROLLS = "[...document.querySelectorAll('.scroll')].every(e => e.scrollWidth <= e.clientWidth)"
LONG_NAMES = [f"Cold-rolled stainless steel sheet 1.4301, batch {k:02d}, brushed" for k in range(36)]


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


def test_a_cell_opens_its_photos_whole_beside_right_examples(show, make_comparison):
    comparison = make_comparison()
    photo = np.zeros((300, 900, 3), np.uint8)
    photo[:, :30, 0] = photo[:, -30:, 2] = 255  # a crop would lose these edges
    comparison.image = lambda _: photo
    page = show(comparison)
    page.locator(".method[open] .confusion tbody tr").nth(0).locator("td:not(.right) button").first.click()
    sheet = page.locator(".sheet:visible")
    true, taken = sheet.locator("h2").inner_text().split(", taken for ")
    answers = comparison.rows[0].predictions.query("classifier == 'linear' and predicted == @taken")
    mistaken = {path for path in comparison.paths[answers["image"]] if path.startswith(true)}
    assert set(sheet.locator("small").all_inner_texts()) == mistaken
    mistakes, *examples = sheet.locator(".beside > div").all()
    for column, name in zip(examples, (true, taken), strict=True):
        assert column.locator(".photo").first.get_attribute("aria-label").startswith(name)
        assert column.bounding_box()["y"] == mistakes.bounding_box()["y"]
    seen = np.asarray(Image.open(io.BytesIO(mistakes.locator(".photo").first.screenshot())).convert("RGB"))
    middle = seen[len(seen) // 2]
    assert len(middle) > 320 and middle[4, 0] > 200 and middle[-5, 2] > 200
    page.keyboard.press("Escape")
    assert sheet.count() == 0


def test_the_page_helps_to_improve_the_data(show, make_comparison):
    comparison = make_comparison(each=60)
    comparison.dataset, comparison.source, comparison.searched = "folder", "line-3", True
    comparison.groups, comparison.one_group = np.maximum(np.arange(180) // 2, 4), ["wood"]
    comparison.conflicts, comparison.cautions = [[0, 60]], ["Some test photos are copies."]
    answers = comparison.rows[0].predictions.query("classifier == 'linear'")
    comparison.rows[0].ungrouped = answers.assign(predicted=comparison.labels[answers["image"]])
    page = show(comparison)
    assert "line-3" in page.inner_text("h1") and "are copies" in page.inner_text("#cautions")
    assert "would have claimed 100.0% accuracy" in page.inner_text("#ungrouped")
    assert page.locator(".group h3").first.inner_text() == "cork 10 photos"
    assert "wood" in page.inner_text("#one-group")
    assert page.inner_text("#advice").startswith("More specimens should help: going from 45 to 90")
    assert page.locator("#more .dot").count() == 2 and page.locator("#more tbody tr").count() == 3
    listed = pd.read_csv(page.url.replace("report.html", "suspects.csv"))["path"]
    assert page.locator("#suspects small").all_inner_texts() == list(listed)
    assert "but a copy is labelled" in page.locator("#suspects figure").first.inner_text()
    assert {"Recall", "Balanced accuracy", "Specimen"} <= set(page.locator("#terms dt").all_inner_texts())
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_a_slower_and_better_method_lies_right_and_above(show, make_comparison):
    comparison = make_comparison(skills=(0.9, 0.5))
    comparison.rows[0].seconds_per_image = {"linear": 0.09, "knn": 0.1}
    dots = show(comparison).locator("#time .dot:not(.minor)")
    slow, quick = (dots.filter(has_text=name).locator("circle").bounding_box() for name in ("m0", "m1"))
    assert slow["x"] > quick["x"] and slow["y"] < quick["y"]


def test_36_long_names_are_legible_on_a_laptop_a_phone_and_paper(show, make_comparison):
    page = show(make_comparison(classes=LONG_NAMES, each=6, splits=1))
    names = page.locator(".method[open] .confusion tbody th")
    assert [text.partition(" ")[2] for text in names.all_inner_texts()] == LONG_NAMES
    assert names.evaluate_all("all => all.every(e => e.scrollWidth <= e.clientWidth)")
    assert names.first.evaluate("e => parseFloat(getComputedStyle(e).fontSize)") >= 11
    assert page.evaluate(NOTHING_SCROLLS)

    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.evaluate("document.querySelectorAll('.scroll').forEach(e => e.scrollLeft = 9999)")
    for table in ("#ranking", "#classes", "#more", ".confusion"):
        box = page.locator(f"{table} tbody th").first.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] < 200

    page.uncheck("#every")
    page.set_viewport_size({"width": 700, "height": 1000})  # A4 within its margins
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") <= 700 and page.evaluate(NOTHING_SCROLLS)
    assert page.locator(".confusion:visible").count() == 2
    assert page.locator("#ranking tbody tr:visible").count() == 4


def test_many_classes_and_rows_fit_a_laptop_and_a_phone(show, make_comparison):
    page = show(make_comparison([0.9] * 10, [f"sample{index}" for index in range(61)], each=4, splits=1))
    assert page.locator("#ranking tbody tr:visible").count() == 10
    assert page.locator("#classes td").count() == 61 * 10
    assert page.evaluate(NOTHING_SCROLLS)
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
