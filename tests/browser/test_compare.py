import csv

from playwright.sync_api import expect


def test_comparison_is_reproduced_from_link_and_scoreboard_matches_csv(app_page, create_app_page):
    author, reader = app_page, create_app_page()
    author.open_link("/compare?a.rounds=12&b.rounds=20")
    assert author.read_player_state("frames") == 20
    for key, label in (("c.method", "Voting"), ("pair", "(b) and (c)")):
        author.select_option(key, label)
    author.page.keyboard.press("Home")
    author.page.keyboard.press("PageDown")
    assert author.query_params["round"] == "2"
    expect(author.page.locator("[data-area=map] .ep-title")).to_have_text("Where (b) and (c) disagree")

    reader.open_link(author.page.url.removeprefix(author.url))
    assert reader.read_player_state("round") == 2
    for selector in ("[data-area=a]", "[data-area=c]", "[data-testid=caption]"):
        assert reader.page.locator(selector).inner_text() == author.page.locator(selector).inner_text()

    reader.click_and_wait("Scoreboard")
    reader.page.keyboard.press("End")
    rows = list(
        csv.DictReader(reader.download_file("The scoreboard").path().read_text("utf-8-sig").splitlines())
    )
    assert [row["method"] for row in rows] == ["Random forest", "AdaBoost", "Voting"]
    displayed_means = reader.page.locator("[data-area=table] [data-slot=mean]").all_inner_texts()
    for text, row in zip(displayed_means, rows, strict=True):
        assert abs(float(text.rstrip("%")) - 100 * float(row["mean"])) < 0.051
