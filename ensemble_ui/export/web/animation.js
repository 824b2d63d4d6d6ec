// Takes pictures of a run, and has the server join them into a GIF.

import { saveFile } from "../../player/web/dom.js";
import { prepareScreenshot } from "../../player/web/screenshot.js";
import { formatMegabytes, ProgressDialog } from "./progress.js";

// These stay within the limits of export/animation.py.
const MAX_FRAMES = 32;
const MAX_PIXELS = 600_000;
const MAX_BYTES = 10e6;

/** Every frame of a short run. Of a long one, whole rounds: more of the early ones, where most changes. */
function selectFrames(player) {
  if (player.frameCount <= MAX_FRAMES) return Array.from({ length: player.frameCount }, (_, frame) => frame);
  const { rounds } = player.scene;
  const count = Math.min(rounds, MAX_FRAMES);
  const computeRound = (i) => i + Math.round((rounds - count) * (i / (count - 1 || 1)) ** 2);
  return Array.from({ length: count }, (_, i) => player.getLastFrame(computeRound(i)));
}

async function captureFrames(player, frames, progress) {
  const [initialFrame, pictures] = [player.frame, []];
  player.transport.pause();
  // A plot that is out of sight is not painted.
  player.root.scrollIntoView({ block: "nearest" });
  const captureFrame = await prepareScreenshot(player.root, (area) =>
    Math.min(Math.sqrt(MAX_PIXELS / area), 2),
  );
  for (const [i, frame] of frames.entries()) {
    if (progress.signal.aborted) break;
    progress.showProgress(`Picture ${i + 1} of ${frames.length}`, i, frames.length + 1);
    player.goToFrame(frame);
    pictures.push(await captureFrame());
  }
  player.jumpToFrame(initialFrame);
  return pictures;
}

export function saveAnimation(app, name) {
  const { player } = app;
  const progress = new ProgressDialog(app, "Animation for slides");
  return progress.runTask(async () => {
    if (!player.scene || player.frameCount === 1)
      return "This view has only one picture. The camera saves it.";
    const frames = selectFrames(player);
    const isByPhase = player.phaseCount > 1 && frames.length === player.frameCount;
    let pictures = await captureFrames(player, frames, progress);
    while (new Blob(pictures).size > MAX_BYTES)
      pictures = pictures.filter((_, i) => i % 2 === 0 || i === pictures.length - 1);
    progress.showProgress("Joining the pictures…", frames.length, frames.length + 1);
    const milliseconds = isByPhase ? 1600 : Math.min(Math.round(8000 / pictures.length), 1000);
    const response = await app.connection.send("animation", {
      headers: { "X-Frames": JSON.stringify({ lengths: pictures.map(({ size }) => size), milliseconds }) },
      body: new Blob(pictures),
      signal: progress.signal,
    });
    const file = await response.blob();
    saveFile(file, name);
    return `Saved ${name}, ${formatMegabytes(file.size)}. Insert it in a slide as a picture.`;
  });
}
