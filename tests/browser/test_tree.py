from playwright.sync_api import expect


def start_drag(app_page, area, start, end):
    mouse = app_page.page.mouse
    mouse.move(*app_page.get_pixel(area, *start))
    mouse.down()
    app_page.change_scene(lambda: mouse.move(*app_page.get_pixel(area, *end), steps=4))


def test_tree_grows_and_nodes_and_points_highlight_each_other(app_page):
    app_page.open_link("/tree")
    app_page.click_and_wait("Zhou's watermelons")
    page, caption = app_page.page, app_page.page.get_by_test_id("caption")
    for expected_text, node_count in [("0.998", 1), ("0.3815", 1), ("0.349", 3)]:
        expect(caption).to_contain_text(expected_text)
        expect(page.locator(".ep-node")).to_have_count(node_count)
        page.keyboard.press("PageDown")
    page.keyboard.press("End")
    page.locator(".ep-node", has_text="5 + 0").hover()
    region = page.locator("[data-area=main]").get_by_test_id("region").bounding_box()
    assert abs(region["y"] - app_page.get_pixel("main", 0, (0.126 - 0.01692) / 0.46816)[1]) < 2
    page.mouse.click(*app_page.get_pixel("main", 0.946, 0.767))
    page.mouse.move(0, 0)
    expect(page.locator(".ep-node.ep-on-path strong")).to_have_text(
        ["sugar ≤ 0.126", "density ≤ 0.3815", "sugar ≤ 0.2045", "good"]
    )
    assert app_page.query_params["point"] == "2"


def test_deep_tree_collapses_and_expands(app_page):
    app_page.open_link("/tree?view=prune&dataset=spirals&points=300")
    page = app_page.page
    expect(page.locator(".ep-node").first).to_be_in_viewport(ratio=1)
    collapsed_node = page.locator(".ep-node:has([aria-expanded=false])").last.element_handle()
    collapsed_node.query_selector("button").click()
    assert collapsed_node.query_selector("[aria-expanded=true]")
    page.locator(".ep-node").first.press("ArrowDown")
    expect(page.locator(".ep-node").nth(1)).to_be_focused()
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    expect(page.locator(".ep-node")).to_have_count(1)
    leaf_count = page.locator(".ep-counter").inner_text().split()[-1]
    expect(page.locator(".ep-fold")).to_have_text(f"+{leaf_count}")


def test_manual_split_is_scored_during_drag(app_page):
    app_page.open_link("/tree?view=try&dataset=watermelons&criterion=entropy")
    caption = app_page.page.get_by_test_id("caption")
    app_page.click_and_wait("Cut sugar")
    start_drag(app_page, "main", (0.5, 0.5), (0.5, 0.23))
    expect(caption).to_contain_text("No cut does better", use_inner_text=True)
    app_page.page.mouse.up()
    assert app_page.query_params["cut"].startswith("2:0.12")
    app_page.change_scene(app_page.page.go_back)
    expect(caption).to_contain_text("The best cut reaches 0.648", use_inner_text=True)


def test_manual_stumps_drive_adaboost(app_page):
    app_page.open_link("/adaboost")
    app_page.change_scene(app_page.get_control("by_hand").locator("input").click)
    app_page.select_dataset("Freund and Schapire's ten points")
    caption = app_page.page.get_by_test_id("caption")
    start_drag(app_page, "member", (0.5, 0.5), (0.2, 0.5))
    app_page.page.mouse.up()
    expect(caption).to_contain_text("0.424")
    for _ in range(2):
        app_page.wait_until_idle()
        app_page.click_and_wait("Next stump")
        app_page.click_and_wait("Use the best stump")
    expect(caption).to_contain_text("0 of 10")
    assert app_page.query_params["round"] == "3"


def test_member_plot_stays_visible_beside_rules(app_page):
    app_page.open_link("/?rounds=8")
    page = app_page.page
    page.locator(".ep-film").press("Enter")
    title, detail = page.locator("[data-area=main] .ep-title"), page.get_by_test_id("detail")
    detail.locator(".ep-node").nth(1).hover()
    expect(title).to_have_text("Base learner 8 alone")
    expect(page.locator("[data-area=main]").get_by_test_id("region")).to_be_visible()
    assert detail.bounding_box()["x"] >= app_page.get_pixel("main", 1, 0)[0]
    page.keyboard.press("Escape")
    expect(title).to_contain_text("Random forest")


def test_xgboost_pruned_splits_fade_then_disappear(app_page):
    app_page.open_link("/xgboost")
    app_page.click_and_wait("γ prunes from the bottom up")
    page = app_page.page
    expect(page.locator(".ep-node")).to_have_count(5)
    app_page.step_slider("gamma")
    expect(page.locator(".ep-node.ep-pale")).to_have_count(4)
    page.keyboard.press("PageDown")
    expect(page.locator(".ep-node strong")).to_have_text(["w = −1"])
