"""Looks at a page in Chromium: light and dark, wide and narrow, and by keyboard. SCREENSHOTS=FOLDER keeps pictures."""

import os
from pathlib import Path

import pytest

from tests.support.npm import read_from_package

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
SETTLED = """async () => {
    await new Promise(resume => requestAnimationFrame(() => requestAnimationFrame(resume)));
    const transitions = document.getAnimations().filter(animation => animation instanceof CSSTransition);
    await Promise.allSettled(transitions.map(transition => transition.finished));
}"""
TAB_STOPS = 20


@pytest.fixture(scope="module")
def axe():
    return read_from_package(AXE, "axe.min.js")


def faults_of(page, name, axe, *, axe_in_every_look=False):
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        if name.startswith("admin"):  # Its theme reads the scheme only as it loads.
            page.reload()
        page.evaluate(axe)
        for size, viewport in (("wide", WIDE), ("narrow", NARROW)):
            page.set_viewport_size(viewport)
            page.evaluate(SETTLED)
            if folder := os.environ.get("SCREENSHOTS"):
                page.screenshot(path=Path(folder) / f"{scheme}-{size}-{name.replace(':', '-')}.png", full_page=True)
            # These two have both palettes, and both layouts.
            if axe_in_every_look or (scheme, size) in (("light", "wide"), ("dark", "narrow")):
                yield from page.evaluate(SERIOUS_VIOLATIONS)
            if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
                yield f"scrolls sideways when {size}"
    page.set_viewport_size(WIDE)


def hidden_focus(page):
    for _ in range(TAB_STOPS):
        page.keyboard.press("Tab")
        if element := page.evaluate(FOCUS_IS_HIDDEN):
            yield f"no sign of focus on {element}"


def walk(site, pages, member, axe):
    faults, links = set(), {}
    for name, url in pages.items():
        page = site.open(url, None if name == "sign_in" else member)
        page.wait_for_function("() => !document.querySelector('.htmx-request, #workbench[aria-busy]')")
        faults |= (found := {f"{name}: {fault}" for fault in (*faults_of(page, name, axe), *hidden_focus(page))})
        print(*found or [name], sep="\n", flush=True)
        links |= dict.fromkeys(page.evaluate("[...document.links].map(link => link.getAttribute('href'))"), name)
    for link, name in links.items():
        if link.startswith("/") and (status := site.page.request.get(site.url + link).status) != 200:
            faults.add(f"{name}: {link} answers {status}")
    print(f"{len(pages)} pages, {len(links)} links")
    return faults
