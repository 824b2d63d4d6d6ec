from playwright.sync_api import expect

from ensemble_ui.topics import TOPICS

TOPIC = TOPICS["bias-variance"]


def test_default_view_shows_variance_reduction_and_curve_cursor_selects_fits(app_page):
    app_page.open_link("/bias-variance")
    page, metrics = app_page.page, TOPIC.build_view_from_params({}).build_scene().metrics
    caption = page.get_by_test_id("caption")
    expect(caption).to_contain_text(
        f"from {metrics['tree_variance'][-1]:.3f} to {metrics['bagging_variance'][-1]:.3f}"
    )
    expect(page.locator("[data-area$=-board] .ep-sheet").first).to_be_visible()

    app_page.click_and_wait("Complexity curves")
    app_page.select_option("sweep", "Tree depth")
    expect(app_page.get_control("depth")).to_have_count(0)
    curve_metrics = TOPIC.build_view_from_params({"view": "curves", "sweep": "depth"}).build_scene().metrics
    fits_canvas = page.locator("[data-area=main] .ep-sheet").first
    images = set()
    for x_fraction, depth in [(0.03, 1), (0.43, 4)]:
        page.mouse.click(*app_page.get_pixel("curves", x_fraction, 0.5))
        expect(app_page.player).to_have_attribute("data-round", str(depth))
        variance_text = caption.locator("[data-slot=term3]").inner_text()
        assert variance_text == f"{curve_metrics['variance'][depth - 1]:.{len(variance_text) - 2}f}"
        images.add(fits_canvas.evaluate("canvas => canvas.toDataURL()"))
    assert len(images) == 2

    app_page.select_dataset("Moons")
    expect(caption).to_contain_text("helpful variance")
    expect(page.locator("[data-area=bias] .ep-sheet").first).to_be_visible()
