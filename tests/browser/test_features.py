from playwright.sync_api import expect

from tests.ui.test_features_upload import make_customer_table


def test_grid_click_shows_run_without_changing_selected_model(app_page):
    app_page.open_link("/features")
    app_page.click_and_wait("When to stop")
    page, caption = app_page.page, app_page.page.get_by_test_id("caption")
    initial_caption = caption.inner_text()
    page.mouse.click(*app_page.get_pixel("choices", 5 / 6, 5 / 6))
    expect(page.locator("[data-area=main]")).to_contain_text("Learning rate 1 and depth 4: stopped early")
    assert caption.inner_text() == initial_caption


def test_upload_keeps_all_columns_and_digits_dataset_is_limited_to_page(app_page):
    app_page.open_link("/data")
    page, table = app_page.page, make_customer_table().rename(columns={"age": "<i>age</i>"})
    file = {"name": "customers.csv", "mimeType": "text/csv", "buffer": table.to_csv(index=False).encode()}
    app_page.change_scene(lambda: page.get_by_label("Open a table").set_input_files(file))
    page.get_by_test_id("stHeader").get_by_text("Why they work").first.click()
    app_page.change_scene(page.get_by_role("menuitem", name="Many features").click)
    app_page.click_and_wait("Importance")
    expect(page.locator("[data-area=about]")).to_contain_text("4 features")
    expect(page.locator("[data-area=main] .ytick").get_by_text("<i>age</i>")).to_be_visible()
    app_page.change_scene(app_page.get_control("ids").get_by_role("switch").click)
    app_page.wait_until_idle()
    page.reload()
    expect(page.locator("[data-area=about]")).to_contain_text("5 features")

    app_page.select_dataset("Digits")
    app_page.click_and_wait("Playground")
    expect(page.get_by_role("alert")).to_contain_text("only the page Many features offers it")
