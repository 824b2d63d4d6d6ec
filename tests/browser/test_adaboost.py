from playwright.sync_api import expect


def test_page_down_steps_through_li_hang_example(app_page):
    app_page.open_link("/adaboost")
    assert (app_page.read_player_state("round"), app_page.read_player_state("phase")) == (1, 1)
    app_page.click_and_wait("Li Hang, example 8.1")
    page, caption = app_page.page, app_page.page.get_by_test_id("caption")
    for rule, e, alpha, error_count in [
        ("+1 if x ≤ 2.5", "0.3000", "0.4236", 3),
        ("+1 if x ≤ 8.5", "0.2143", "0.6496", 3),
        ("−1 if x ≤ 5.5", "0.1818", "0.7520", 0),
    ]:
        for expected_text in (
            rule,
            e,
            alpha,
            "now hold 50.0%",
            f"{error_count / 10:.1%} on the training set",
        ):
            expect(caption).to_contain_text(expected_text)
            page.keyboard.press("PageDown")
    last_rows = page.locator("[data-area=table] tr:last-child").all_inner_texts()
    last_weights = " ".join(last_rows).split()[1:]
    assert last_weights == [f"{w / 216:.5f}" for w in [27] * 3 + [22] * 3 + [14] * 3 + [27]]

    page.get_by_role("button", name="Update weights").click()
    page.mouse.click(*app_page.get_pixel("member", 0.054, 0.69))
    expect(caption).to_contain_text("Point 1:")
    page.get_by_role("tab", name="Point").click()
    expect(page.locator("[data-area=side] .ep-figures b")).to_have_text(["1", "0.04545", "0.1250"])


def test_preset_opens_its_chart_tab(app_page):
    app_page.open_link("/adaboost?dataset=freund-schapire&rounds=3&round=3")
    page = app_page.page
    expect(page.get_by_test_id("caption")).to_contain_text("0.4236 G₁ + 0.6496 G₂ + 0.9229 G₃")
    app_page.click_and_wait("Wrong labels collect the weight")
    expect(page.get_by_role("tab", selected=True)).to_have_text("Noise")
