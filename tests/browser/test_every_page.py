"""Every page in Chromium: light and dark, wide and narrow, and by keyboard. SCREENSHOTS=FOLDER keeps pictures."""

import os
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.test_every_url import PAGES, page_url, things  # noqa: F401

pytestmark = pytest.mark.slow

AXE = "axe-core@4.14.1"
WIDE, NARROW = {"width": 1280, "height": 860}, {"width": 390, "height": 800}
SERIOUS_VIOLATIONS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(rule => ["serious", "critical"].includes(rule.impact))
    .flatMap(rule => rule.nodes.slice(0, 3).map(node => `${rule.id}: ${node.target}`))"""
FOCUS_IS_HIDDEN = """() => {
    const focused = document.activeElement, marked = element => {
        const style = getComputedStyle(element);
        return style.outlineStyle !== "none" || style.boxShadow !== "none";
    };
    if (focused === document.body || focused.closest(".monaco-editor")) return "";
    return [focused, focused.parentElement].some(marked) ? "" : focused.outerHTML.slice(0, 120);
}"""
TAB_STOPS = 20


@pytest.fixture(scope="module")
def axe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("axe")
    subprocess.run(["npm", "pack", "--silent", AXE], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    with tarfile.open(next(folder.glob("*.tgz"))) as archive:
        return archive.extractfile("package/axe.min.js").read().decode()


@pytest.fixture
def whole_pages(transactional_db, things, owner, client_as):  # noqa: F811
    client, found = client_as(owner), {}
    for route, name in PAGES:
        answer = client.get(url := page_url(route, name, things))
        if answer.status_code == 200 and not answer.streaming and b"<html" in answer.content[:200]:
            found[name] = url
    return found


def faults_of(page, name, axe):
    page.evaluate(axe)
    for scheme in ("light", "dark"):
        for size, viewport in (("wide", WIDE), ("narrow", NARROW)):
            page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            page.set_viewport_size(viewport)
            if folder := os.environ.get("SCREENSHOTS"):
                page.screenshot(path=Path(folder) / f"{scheme}-{size}-{name.replace(':', '-')}.png")
            if (scheme, size) in (("light", "wide"), ("dark", "narrow")):  # Both palettes, and both layouts.
                yield from page.evaluate(SERIOUS_VIOLATIONS)
            if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
                yield f"scrolls sideways when {size}"
    page.set_viewport_size(WIDE)
    for _ in range(TAB_STOPS):
        page.keyboard.press("Tab")
        if element := page.evaluate(FOCUS_IS_HIDDEN):
            yield f"no sign of focus on {element}"


def test_every_page_is_accessible_and_its_links_lead_somewhere(whole_pages, request, owner, axe):
    site = request.getfixturevalue("site")  # Only now, since `things` cannot be made beside Playwright's event loop.
    faults, links = set(), {}
    for name, url in {"sign_in": "/sign-in", **whole_pages}.items():
        page = site.open(url, None if name == "sign_in" else owner)
        page.wait_for_function("() => !document.querySelector('.htmx-request')")
        faults |= (found := {f"{name}: {fault}" for fault in faults_of(page, name, axe)})
        print(*found or [name], sep="\n", flush=True)
        links |= dict.fromkeys(page.evaluate("[...document.links].map(link => link.getAttribute('href'))"), name)
    for link, name in links.items():
        if link.startswith("/") and (status := site.page.request.get(site.url + link).status) != 200:
            faults.add(f"{name}: {link} answers {status}")
    print(f"{len(whole_pages) + 1} pages, {len(links)} links")
    assert len(whole_pages) > 30
    assert not faults, "\n".join(sorted(faults))
