"""A first visit: its bytes, the welcome banner, the tour, term definitions and the navigation."""

import pytest
from playwright.sync_api import expect

from benchmarks.first_visit import AXES_SELECTOR, JOIN_FORM_SELECTOR, PICTURE_SELECTOR, measure_visit
from ensemble_ui.topics import PAGES


@pytest.mark.parametrize("width", [1366, 390])
@pytest.mark.parametrize(
    ("path", "selector", "max_bytes"), [("/", PICTURE_SELECTOR, 1.1e6), ("/class", JOIN_FORM_SELECTOR, 1e6)]
)
def test_first_visit_stays_within_its_byte_budget(browser, app_page, path, selector, max_bytes, width):
    app_page.open_link("/")  # This caches the scene. While it is queued, the page's text loads more fonts.
    bytes_by_path = measure_visit(browser, app_page.url + path, selector, width).bytes_by_path
    assert 500_000 < bytes_by_path.total() < max_bytes, bytes_by_path.most_common(5)


def test_join_form_loads_no_plotly_and_only_preloaded_modules(create_app_page):
    app_page = create_app_page()
    page, script_urls = app_page.page, set()
    page.on("request", lambda request: request.url.endswith(".js") and script_urls.add(request.url))
    page.goto(f"{app_page.url}/class")
    page.wait_for_selector(JOIN_FORM_SELECTOR)
    app_page.wait_until_idle()
    declared_urls = page.locator("link[rel=modulepreload], script[type=module]").evaluate_all(
        "(nodes) => nodes.map((node) => node.href ?? node.src)"
    )
    assert script_urls == set(declared_urls)


def test_picture_works_before_plotly_loads_and_axes_follow_after_a_failed_request(create_app_page):
    app_page = create_app_page()
    page, held_routes = app_page.page, []
    page.route("**/plotly.js", lambda route: held_routes.append(route))
    with page.expect_request("**/plotly.js"):
        page.goto(f"{app_page.url}/adaboost")
    app_page.step_slider("noise")
    expect(page.locator(".ep-main canvas.ep-sheet").first).to_be_visible()
    expect(page.locator(AXES_SELECTOR)).to_have_count(0)
    expect(page.get_by_test_id("app")).to_have_attribute("data-settling", "")
    page.route("**/plotly.js", lambda route: route.continue_())
    held_routes[0].abort()
    app_page.wait_until_idle()
    assert page.locator(".ep-main .xtick").count() > 1
    app_page.discard_connection_errors()


def test_png_that_is_requested_before_plotly_loads_has_its_axes(create_app_page):
    app_page = create_app_page()
    page, held_routes = app_page.page, []
    page.route("**/plotly.js", lambda route: held_routes.append(route))
    page.add_init_script("""const { serializeToString } = XMLSerializer.prototype;
      XMLSerializer.prototype.serializeToString = function (node) {
        window.capturedTickCount = node.querySelectorAll(".xtick").length;
        return serializeToString.call(this, node);
      };""")
    with page.expect_request("**/plotly.js"):
        page.goto(f"{app_page.url}/adaboost")
    with page.expect_download():
        page.get_by_role("button", name="Save the picture as PNG").click()
        app_page.step_slider("noise")
        held_routes[0].continue_()
    assert page.evaluate("window.capturedTickCount") > 1


def test_phone_menu_lists_every_page(create_app_page):
    app_page = create_app_page(viewport={"width": 390, "height": 720})
    app_page.open_link("/")
    app_page.page.get_by_test_id("stExpandSidebarButton").click()
    expect(app_page.page.get_by_test_id("stSidebarNavLink")).to_have_text(list(PAGES.values()))


def test_tour_goes_from_tree_to_boosting_and_is_offered_once(app_page):
    page, welcome = app_page.page, app_page.page.get_by_test_id("welcome")
    app_page.open_link("/")
    expect(welcome).to_contain_text("An ensemble combines")
    app_page.click_and_wait("Start here: a one-minute tour")
    expect(app_page.player).to_contain_text("malignant")
    for method in ("tree", "random-forest", "gradient-boosting"):
        app_page.click_and_wait("Next")
        assert app_page.query_params["method"] == method
        expect(page.locator(".ep-transport")).to_be_in_viewport(ratio=1)
    app_page.click_and_wait("Start lesson 1")
    assert app_page.query_params["lesson"] == "one-tree"
    app_page.open_link("/")
    expect(welcome).to_be_hidden()
    app_page.click_and_wait("Start here")
    expect(welcome).to_contain_text("1 of 4")


def test_welcome_banner_is_dismissible_and_hidden_for_shared_link(app_page):
    welcome = app_page.page.get_by_test_id("welcome")
    app_page.open_link("/?dataset=moons")
    expect(welcome).to_be_hidden()
    app_page.open_link("/")
    welcome.get_by_role("button", name="Dismiss").click()
    app_page.open_link("/")
    expect(welcome).to_be_hidden()


def test_terms_have_tooltips_and_algorithm_highlights_current_phase(app_page):
    page = app_page.page
    app_page.open_link("/adaboost")
    for selector in (".headline", "[data-testid=caption]", ".explanation"):
        page.locator(f"{selector} .term", has_text="weak learner").first.hover()
        expect(page.get_by_role("tooltip")).to_contain_text("弱学习器")
    page.keyboard.press("PageDown")
    colors = page.locator(".algorithm li").evaluate_all(
        "(items) => items.map((li) => getComputedStyle(li).backgroundColor)"
    )
    assert [color != colors[0] for color in colors] == [False, True, False, False, False]


def test_navigation_releases_focus_and_hides_empty_sidebar(app_page):
    page = app_page.page
    app_page.open_link("/")
    app_page.click_and_wait("AdaBoost")
    expect(page.get_by_role("menu")).to_have_count(0)
    expect(page.locator("[data-testid=stHeader] :focus")).to_have_count(0)
    app_page.navigate_to_page("Workshop")
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()
    app_page.click_and_wait("Bagging")
    expect(app_page.get_control("noise")).to_be_visible()
