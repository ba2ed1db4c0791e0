"""The pages, in a real browser."""
import pytest
from browser import Browser
from conftest import needs

HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def browser(lab):
    needs("chromium")
    browser = Browser(lab.folder / "browser")
    yield browser
    browser.close()
    assert not browser.errors


def test_the_report(lab, browser):
    lab.run(f"objcopy -g --redefine-sym 'sixty={HOSTILE.replace('=', '-').replace(' ', '/')}' {lab.build('shares.c')} odd")
    lab.run(f"prof-run sh -c './odd phases 0.3; ./shares recursion 0.6' '{HOSTILE}'; prof-report --format html -o page.html")
    browser.open(lab.folder / "page.html")
    assert HOSTILE in browser.text("h1") and "complete stacks" in browser.text("#summary")

    browser.press("#flame", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "Enter")
    assert browser.text("#view [role=status]").startswith("main: ")
    browser.press("#flame", "Escape", "/")
    browser.call("Input.insertText", text="recurse")
    assert 35 < float(browser.text("#view [role=status]").split("; ")[1].split("%")[0]) < 65
    browser.press(None, "Escape")

    browser.press("[aria-selected=true]", "ArrowRight")
    assert "</script><img" in browser.text("#view") and browser.value("document.images.length") == 0
    assert browser.text("tbody tr").endswith("leaf")
    browser.press("th:nth-child(3) button", "Enter")
    assert not browser.text("tbody tr").endswith("leaf")

    browser.drag("#timeline", 0.7, 0.95)
    for expected in "leaf", "recurse", "leaf", "KERNEL(leaf)":  # flat, top-down, bottom-up, source
        assert expected in browser.text("#view") and "thirty" not in browser.text("#view").replace("KERNEL(thirty)", "")
        browser.press("[aria-selected=true]", "ArrowRight")
    browser.press("#timeline", "Escape", "ArrowRight")
    browser.value("document.querySelectorAll('[role=tab]')[1].click()")
    assert "<img" in browser.text("#view") and "recurse" not in browser.text("#view")

    background = "getComputedStyle(document.body).backgroundColor"
    light = browser.value(background)
    browser.press("#theme", "Enter")
    assert browser.value(background) != light


def test_the_comparison(lab, browser):
    lab.run(f"prof-run -o base {lab.build('versions.c', name='old/app')}; prof-run -o new {lab.build('versions.c', '-O2 -g -DOUTPUT=200', name='next/app')}")
    lab.run("prof-diff --format html -o diff.html base new", status=1)
    browser.open(lab.folder / "diff.html")
    assert "output" in browser.text("h1") and "main > step > output" in browser.text("#view")
    browser.press("[aria-selected=true]", "ArrowRight")
    assert "in the base" in browser.text("#view [role=status]")
