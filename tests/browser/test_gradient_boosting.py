from playwright.sync_api import expect


def test_page_down_steps_through_li_hang_example(app_page):
    app_page.open_link("/gradient-boosting")
    app_page.click_and_wait("Li Hang, example 8.2")
    page = app_page.page
    for expected_text in (
        "is the residual",
        "8.91",
        "the whole value",
        "is now 1.930",
        "is the residual",
        "0.2200",
    ):
        expect(page.get_by_test_id("caption")).to_contain_text(expected_text)
        page.keyboard.press("PageDown")
    assert (app_page.read_player_state("round"), app_page.read_player_state("phase")) == (2, 3)

    def get_column_cells(column_number):
        return page.locator(f"[data-area=losses] td:nth-child({column_number})")

    expect(get_column_cells(2)).to_have_text([f"x ≤ {threshold}" for threshold in (6.5, 3.5, 6.5, 4.5)])
    expect(get_column_cells(3).first).to_have_text("6.24")
    expect(get_column_cells(5)).to_have_text(["1.930", "0.8007", "0.4780", "0.3056"])
    page.keyboard.press("End")  # The table shows four rounds at a time.
    expect(get_column_cells(2).last).to_have_text("x ≤ 2.5")
    expect(get_column_cells(5)).to_contain_text(["0.2289", "0.1722"])

    app_page.click_and_wait("Outliers: squared against Huber")
    expect(page.locator("[data-area=fit] .ep-legend")).to_contain_text("Huber losssquared loss")
