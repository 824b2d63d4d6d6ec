"""Enlarging a chart, its log scale, the 3-D view, and the main plot's optional layers."""

from playwright.sync_api import expect


def read_canvas_images(app_page, area):
    return app_page.page.locator(f"[data-area={area}] .ep-sheet").evaluate_all(
        "(canvases) => canvases.map((canvas) => canvas.toDataURL()).join()"
    )


def test_chart_enlarges_and_log_scale_persists_in_url(app_page):
    page, error_chart = app_page.page, app_page.page.locator("[data-area=errors]")
    app_page.open_link("/?dataset=sine&method=gradient-boosting")
    default_box = error_chart.bounding_box()
    error_chart.get_by_role("button", name="Enlarge this chart").click()
    assert error_chart.bounding_box()["width"] > 1.8 * default_box["width"]
    page.keyboard.press("Escape")
    assert error_chart.bounding_box() == default_box

    error_chart.get_by_role("button", name="Log scale").click()
    assert app_page.query_params["show"] == "log"
    page.reload()
    expect(error_chart.get_by_role("button", name="Log scale")).to_have_attribute("aria-pressed", "true")
    tick_positions = {
        text: error_chart.locator(".ytick").get_by_text(text, exact=True).bounding_box()["y"]
        for text in ("0.05", "0.1", "0.2")
    }
    assert (
        abs(
            (tick_positions["0.05"] - tick_positions["0.1"]) - (tick_positions["0.1"] - tick_positions["0.2"])
        )
        < 1.5
    )


def test_3d_view_updates_by_round_and_rotates(app_page):
    page = app_page.page
    app_page.open_link("/gradient-boosting?dataset=hills")
    page.get_by_role("tab", name="3-D view").click()
    images = {read_canvas_images(app_page, "fit")}
    page.keyboard.press("End")
    images.add(read_canvas_images(app_page, "fit"))
    page.mouse.move(*app_page.get_pixel("fit", 0.5, 0.5))
    page.mouse.down()
    page.mouse.move(*app_page.get_pixel("fit", 0.8, 0.4))
    page.mouse.up()
    images.add(read_canvas_images(app_page, "fit"))
    assert len(images) == 3
    assert app_page.query_params["show"] == "3d"


def test_switches_add_test_points_and_true_boundary(app_page):
    legend = app_page.page.locator("[data-area=main] .ep-legend")
    app_page.open_link("/")
    for label, legend_entry in [("Test points", "test"), ("True boundary", "true boundary")]:
        previous_image = read_canvas_images(app_page, "main")
        expect(legend).not_to_contain_text(legend_entry)
        app_page.change_scene(app_page.page.get_by_role("switch", name=label).click)
        expect(legend).to_contain_text(legend_entry)
        assert read_canvas_images(app_page, "main") != previous_image
