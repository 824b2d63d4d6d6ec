"""Captures the README's animation from the running app: python -m docs.capture"""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PIL import Image

from benchmarks.driver import AppPage, launch_chromium, run_server

# Each entry is a link and a list of (key, press count, frame duration in milliseconds).
RECORDINGS = [
    ("/adaboost?points=50&round=1&phase=1", [("PageDown", 9, 750), ("End", 1, 1200)]),
    ("/gradient-boosting?round=1&phase=4", [("]", 12, 220), ("End", 1, 1200)]),
]


def record_noise_drag(app_page: AppPage, capture_frame: Callable[[int], None]) -> None:
    app_page.open_link("/?dataset=spirals&noise=0.3&round=100")
    mouse, box = app_page.page.mouse, app_page.page.get_by_role("slider", name="Noise").bounding_box()
    assert box is not None
    center_y = box["y"] + box["height"] / 2
    mouse.move(box["x"] + 0.32 * box["width"], center_y)
    mouse.down()
    for percent in (*range(29, 3, -2), *range(7, 40, 2)):
        app_page.change_scene(partial(mouse.move, box["x"] + percent / 100 * box["width"], center_y))
        capture_frame(90)
    mouse.up()


def main() -> None:
    frames, durations = [], []
    with run_server() as server, launch_chromium() as browser:
        app_page = AppPage(browser, server.url)

        def capture_frame(milliseconds: int) -> None:
            frames.append(Image.open(io.BytesIO(app_page.page.screenshot())).resize((1024, 576)))
            durations.append(milliseconds)

        record_noise_drag(app_page, capture_frame)
        for link, key_sequences in RECORDINGS:
            app_page.open_link(link)
            app_page.page.wait_for_timeout(1000)
            for key, press_count, milliseconds in [("Shift", 1, 700), *key_sequences]:
                for _ in range(press_count):
                    app_page.page.keyboard.press(key)
                    capture_frame(milliseconds)
    path = Path(__file__).with_name("playground.webp")
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=durations, loop=0, quality=80)


if __name__ == "__main__":
    main()
