from playwright.sync_api import expect

from ensemble_ui.topics import TOPICS

TOPIC = TOPICS["diversity"]


def test_heat_map_click_shows_pair_measures(app_page):
    app_page.open_link("/diversity?view=pairs&rounds=10")
    page = app_page.page
    for action, counting in [
        (
            lambda: app_page.change_scene(lambda: page.mouse.click(*app_page.get_pixel("heat", 0.25, 0.75))),
            "labels",
        ),
        (lambda: app_page.click_and_wait("Right or wrong"), "right"),
    ]:
        action()
        query_params = {"view": "pairs", "rounds": "10", "first": "3", "second": "8", "counting": counting}
        pair_metrics = TOPIC.build_view_from_params(query_params).build_scene().metrics
        expect(page.locator("[data-area=counts] td b")).to_have_text(
            [f"{pair_metrics[name][0]:.0f}" for name in "abcd"]
        )
        for name in ("disagreement", "correlation", "q", "kappa"):
            expect(page.locator(f"[data-area=workings] [data-slot={name}]")).to_have_text(
                f"{pair_metrics[name][0]:.3f}"
            )

    app_page.open_link(
        "/diversity?view=pairs&dataset=circles&noise=0&member=neighbours&neighbours=1&counting=right"
    )
    expect(page.locator("[data-area=workings]")).to_contain_text("undefined")


def test_mixer_shows_no_diversity_until_strength_is_raised(app_page):
    app_page.open_link("/diversity?view=mixer&samples=0&features=0&labels=0")
    caption = app_page.page.get_by_test_id("caption")
    expect(caption).to_contain_text("good diversity 0.0%")
    app_page.step_slider("samples")
    expect(caption).not_to_contain_text("good diversity 0.0%")
    app_page.page.get_by_test_id("caption").click()
    app_page.page.keyboard.press("Home")
    expect(caption).to_contain_text("All the base learners make the same predictions.")
