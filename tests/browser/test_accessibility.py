"""axe-core finds no violation of WCAG 2.2 AA on any page or tab."""

import pytest

from benchmarks.driver import ROOT
from ensemble_ui.topics import TOPICS
from tests.browser.conftest import skip_or_fail

AXE_PATH = ROOT / "node_modules" / "axe-core" / "axe.min.js"
LINKS = [
    *(
        f"/{topic.id.removeprefix('playground')}?{f'view={tab}' if tab else ''}"
        for topic in TOPICS.values()
        for tab in topic.tabs
    ),
    "/adaboost?dataset=li-hang-8-1&rounds=3&round=2",
    "/workshop",
    "/workshop?lesson=adaboost&step=xor",
    "/class",
]
RUN_AXE_SCRIPT = """async () => {
  await Promise.allSettled(document.getAnimations().map((animation) => animation.finished));
  const { violations } = await axe.run({
    runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"],
    resultTypes: ["violations"],
  });
  return violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${id}: ${html.slice(0, 130)} ${failureSummary.split("\\n")[1]}`),
  );
}"""


@pytest.mark.parametrize(
    ("width", "height", "color_scheme"),
    [(1366, 625, "light"), pytest.param(390, 720, "dark", marks=pytest.mark.slow)],
)
def test_axe_finds_no_wcag_violation(create_app_page, width, height, color_scheme):
    if not AXE_PATH.exists():
        skip_or_fail(f"DID NOT RUN: {AXE_PATH} is missing. Run `npm install --no-package-lock`.")
    app_page = create_app_page(viewport={"width": width, "height": height}, color_scheme=color_scheme)
    app_page.open_link("/")
    app_page.page.add_script_tag(path=AXE_PATH)
    violations = []
    for link in LINKS:
        app_page.navigate_to_link(link)
        violations += [f"{link} {violation}" for violation in app_page.page.evaluate(RUN_AXE_SCRIPT)]
    assert not violations, "\n".join(violations)
