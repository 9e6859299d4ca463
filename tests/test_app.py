"""The app, as a real process, through Chromium."""

import os
import socket
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from invented import EXAMPLE, NASTY, ROOT, forum, write_lines
from playwright.sync_api import expect

expect.set_options(timeout=120_000)


@contextmanager
def running(folder, *command):
    """Yields the address that it prints. Its temporary and working folder is `folder`."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings = {
        "TMPDIR": str(folder),
        "GRADIO_SERVER_PORT": str(port),
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPATH": str(ROOT),
    }
    with subprocess.Popen(
        [sys.executable, *command], cwd=folder, env=os.environ | settings, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield next(line.split()[3] for line in process.stdout if line.startswith("Rammer is at"))
        finally:
            process.kill()


@pytest.fixture(scope="module")
def app(checkpoint, with_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    with running(folder, "-m", "rammer", "app", "--no-browser", "--model", checkpoint) as address:
        yield SimpleNamespace(address=address, folder=folder)


@pytest.fixture
def tabs(browser, app):
    """Opens tabs of one browser. Afterwards, none may have asked for anything from another host."""
    context, asked = browser.new_context(), []
    context.on("request", lambda request: asked.append(request.url))

    def open_tab(text=None):
        page = context.new_page()
        page.goto(app.address)
        if text is not None:
            page.locator("#pasted textarea").fill(text)
            page.get_by_role("button", name="Read the discussion").click()
        return page

    yield open_tab
    context.close()
    assert [url for url in asked if not url.removeprefix("blob:").startswith((app.address, "data:"))] == []


def downloaded(page):
    with page.expect_download(timeout=120_000) as download:
        page.get_by_role("button", name="Download the report").click()
    return download.value.path().read_text(encoding="utf-8")


def test_from_pasting_to_downloading(tabs, app):
    page = tabs(EXAMPLE.read_text())
    expect(page.locator("#digest")).to_contain_text("has not replied")
    page.get_by_role("tab", name="Write").click()
    editor = page.locator("#editor textarea")
    page.get_by_role("button", name="Start from an outline").click()
    page.wait_for_function("document.querySelector('#editor textarea').value.includes('TO WRITE')")
    page.get_by_label("Reject").check()
    page.get_by_role("button", name="Write a draft").click()
    page.locator("a.sentence", has_text="For example").click(timeout=120_000)
    expect(page.locator(".source:visible cite")).to_contain_text("Reviewer")
    assert editor.input_value().endswith("I recommend rejection.")

    editor.fill("All reviewers recommend rejection.")
    page.get_by_role("button", name="Check my text").click()
    expect(page.locator("#findings")).to_contain_text("Reviewer 1 gave 7")
    report = downloaded(page)
    assert all(text in report for text in ("All reviewers recommend rejection.", "Reviewer 1 gave 7", "To disclose"))

    page.get_by_role("button", name="Start from an outline").click()
    page.wait_for_function("document.querySelector('#editor textarea').value.includes('TO WRITE')")
    assert editor.input_value().endswith("All reviewers recommend rejection.")  # an edit is never overwritten
    assert "EchoPrune" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    assert not [path for path in app.folder.rglob("*") if path.is_file() and b"EchoPrune" in path.read_bytes()]


def test_two_tabs_never_see_each_others_text(tabs):
    pages = {word: tabs(f"== R1 (rating 3/10)\nThe {word} baseline is missing.") for word in ("walrus", "heron")}
    for word, page in pages.items():
        expect(page.locator("#digest")).to_contain_text(word)
    for (word, page), other in zip(pages.items(), reversed(pages), strict=True):
        report = downloaded(page)
        assert word in report
        assert other not in report + page.content()


def test_files_are_read_without_touching_the_disk_and_a_bad_one_loses_nothing(tabs, app, tmp_path):
    (tmp_path / "scan.pdf").write_bytes(b"%PDF-1.4")
    page = tabs()
    page.locator("#files").set_input_files(
        [write_lines(tmp_path / "two.json", [forum("F", (6, 7)), forum("G")]), tmp_path / "scan.pdf"]
    )
    expect(page.locator("#status")).to_contain_text("scan.pdf: is a PDF")
    expect(page.locator("#digest")).to_contain_text("iclr_2021_G")  # the split one
    page.get_by_label("Paper").click()
    page.get_by_role("option").last.click()
    expect(page.locator("#digest")).to_contain_text("iclr_2021_F")
    assert not [path for path in app.folder.rglob("*") if path.is_file() and b"Review 1" in path.read_bytes()]


def test_text_stays_text(tabs):
    page = tabs(f"== R1 (rating 3/10)\n{NASTY}")
    expect(page.locator("#digest")).to_contain_text('<script>document.title = "ran"</script>')
    expect(page.locator("#digest")).to_contain_text("{{7*7}} ${7*7}")
    assert (page.title(), page.locator("#digest img, #digest a[href^=http]").count()) == ("Rammer", 0)


def test_it_answers_only_under_its_own_name(app):
    assert app.address.startswith("http://127.0.0.1:")
    with pytest.raises(urllib.error.HTTPError, match="400"):
        urllib.request.urlopen(urllib.request.Request(app.address, headers={"Host": "example.org"}))


def test_a_space_runs_from_its_own_wheel_and_warns(rammer, browser, with_model, tmp_path):
    assert rammer("export", tmp_path / "space", "--space")[0] == 0
    assert "transformers" in (tmp_path / "space" / "requirements.txt").read_text()
    (tmp_path / "run").mkdir()
    with running(tmp_path / "run", tmp_path / "space" / "app.py") as address:
        page = browser.new_page()
        page.goto(address)
        expect(page.locator("body")).to_contain_text("Do not paste confidential reviews here")
        page.get_by_role("button", name="Fill in an example").click()
        page.wait_for_function("document.querySelector('#pasted textarea').value.includes('EchoPrune')")
        page.get_by_role("button", name="Read the discussion").click()
        expect(page.locator("#digest")).to_contain_text("Reviewer 3")
        page.close()
    assert list((tmp_path / "run").glob("*/rammer/app/__pycache__"))  # it ran the wheel's code
