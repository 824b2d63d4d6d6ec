"""The smoke test that the Firefox and WebKit tests run on each page."""

from ensemble_ui.topics import TOPICS

PAGE_PATHS = [*(topic_id.removeprefix("playground") for topic_id in TOPICS), "workshop?lesson=adaboost"]
RECORD_ERRORS_SCRIPT = """() => {
  if (window.recordedErrors) return;
  window.recordedErrors = [];
  addEventListener("error", (event) => recordedErrors.push(event.message));
  addEventListener("unhandledrejection", (event) => recordedErrors.push(String(event.reason)));
}"""
STEP_FRAMES_SCRIPT = f"""(async () => {{
  ({RECORD_ERRORS_SCRIPT})();
  const getPlayer = () => document.querySelector("[data-testid=player][data-scene]");
  while (!getPlayer()) await new Promise((resolve) => setTimeout(resolve, 50));
  const frames = ["Home", "End"].map((key) => {{
    document.body.dispatchEvent(new KeyboardEvent("keydown", {{ key, bubbles: true }}));
    return getPlayer().dataset.frame;
  }});
  // WebKit's driver mistakes a delayed URL update for the end of its next navigation.
  (await window.ensembleApp)?.address.flush();
  const isPainted = [...getPlayer().querySelectorAll(".ep-sheet")].some((canvas) =>
    canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean));
  const hasMoved = String(frames) === `1,${{getPlayer().dataset.frames}}`;
  return JSON.stringify({{ hasMoved, isPainted, errors: recordedErrors }});
}})().catch(String)"""
EXPECTED_RESULT = '{"hasMoved":true,"isPainted":true,"errors":[]}'
