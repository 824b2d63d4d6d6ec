// The playback controls: the buttons, the scrubber and the playback loop.

import { createElement, createIconButton, replaceChildrenIfChanged, setIcon } from "./dom.js";
import { setPresenting, toggleFullscreen } from "./presenter.js";
import { clamp } from "./values.js";

const ROUNDS_PER_SECOND = [1, 4, 15, 30, 60];
const PHASE_BY_PHASE = 0;
const SECONDS_PER_PHASE = 1.6;

export class Transport {
  constructor(player) {
    this.player = player;
    this.playButton = createIconButton("play", "Play", () => this.togglePlayback());
    this.playButton.classList.add("ep-play");
    this.scrubber = createElement("input.ep-scrubber", {
      type: "range",
      min: 1,
      oninput: () => player.seekRound(this.scrubber.value - 1),
    });
    this.counter = createElement("span.ep-counter");
    this.speedSelect = createElement("select", { "aria-label": "Speed", title: "Speed" });
    this.playbackControls = createElement(
      "div.ep-motion",
      {},
      createIconButton("first", "First round", () => player.jumpToFrame(0)),
      createIconButton("back", "Back", () => player.stepFrames(-1)),
      this.playButton,
      createIconButton("step", "Step", () => player.stepFrames(1)),
      createIconButton("last", "Last round", () => player.jumpToFrame(player.frameCount - 1)),
      this.scrubber,
      this.counter,
    );
    const viewTools = createElement(
      "div.ep-view-tools",
      {},
      this.speedSelect,
      createIconButton("camera", "Save the picture as PNG", () => player.saveScreenshot()),
      createIconButton("present", "Presenter view", () => setPresenting(player, !player.isPresenting)),
      createIconButton("fullscreen", "Full screen", () => toggleFullscreen(player)),
      createIconButton("help", "Keys", () => player.detailPanel.toggleShortcuts()),
    );
    this.node = createElement("div.ep-transport", {}, this.playbackControls, viewTools);
  }

  setScene(scene) {
    this.scene = scene;
    this.playbackControls.hidden = this.speedSelect.hidden = this.player.frameCount === 1;
    this.scrubber.hidden = scene.rounds === 1;
    this.scrubber.max = scene.rounds;
    this.scrubber.setAttribute("aria-label", scene.unit);
    const speeds = [...(scene.phases.length ? [PHASE_BY_PHASE] : []), ...ROUNDS_PER_SECOND];
    // The default speed plays a whole run in about five seconds, or one round per second for up to 8 rounds.
    const defaultSpeed = scene.phases.length
      ? PHASE_BY_PHASE
      : (speeds.find((speed) => Math.max(speed * 5, 8) >= scene.rounds) ?? 60);
    replaceChildrenIfChanged(this.speedSelect, speeds, () =>
      speeds.map((speed) => new Option(speed ? `${speed} per second` : "By phase", speed)),
    );
    this.speedSelect.value = speeds.includes(this.selectedSpeed) ? this.selectedSpeed : defaultSpeed;
    this.speedSelect.onchange = () => {
      this.selectedSpeed = Number(this.speedSelect.value);
    };
    const maxLabelLength = Math.max(
      ...scene.round_names.map((name) => name.length),
      2 * String(scene.rounds).length + 4,
    );
    this.counter.style.minWidth = `${(scene.unit.length + maxLabelLength) * 0.5 + 0.6}em`;
  }

  render({ round }) {
    const { unit, rounds, round_names: names } = this.scene;
    this.scrubber.value = round + 1;
    const text = `${unit} ${names[round] ?? `${round + 1} of ${rounds}`}`;
    if (this.counter.textContent !== text) this.counter.textContent = text;
    this.scrubber.setAttribute("aria-valuetext", this.counter.textContent);
  }

  changeSpeed(indexOffset) {
    this.speedSelect.selectedIndex = clamp(
      this.speedSelect.selectedIndex + indexOffset,
      0,
      this.speedSelect.length - 1,
    );
    this.speedSelect.onchange();
  }

  togglePlayback() {
    if (this.isPlaying) this.pause();
    else this.play();
  }

  play() {
    const { player } = this;
    if (player.frame === player.frameCount - 1) player.goToFrame(0);
    this.isPlaying = true;
    setIcon(this.playButton, "pause", "Pause");
    let [lastTime, pendingSteps] = [null, 0];
    const advancePlayback = (now) => {
      const speed = Number(this.speedSelect.value);
      pendingSteps += (Math.min(now - (lastTime ?? now), 100) / 1000) * (speed || 1 / SECONDS_PER_PHASE);
      lastTime = now;
      // At 60 rounds per second, flooring would drop a step whenever an animation frame fires slightly early.
      const steps = speed === 60 ? Math.round(pendingSteps) : Math.floor(pendingSteps);
      pendingSteps -= steps;
      if (steps > 0 && speed) player.goToFrame(player.getLastFrame(player.state.round + steps), speed === 1);
      else if (steps > 0) player.goToFrame(player.frame + 1, true);
      if (player.frame === player.frameCount - 1) this.pause();
      else this.animationRequest = requestAnimationFrame(advancePlayback);
    };
    this.animationRequest = requestAnimationFrame(advancePlayback);
  }

  /** `shouldNotify` is false if the scene is about to be replaced, so the host need not save the position. */
  pause(shouldNotify = true) {
    if (!this.isPlaying) return;
    this.isPlaying = false;
    cancelAnimationFrame(this.animationRequest);
    setIcon(this.playButton, "play", "Play");
    if (shouldNotify) this.player.notifyIdle();
  }
}
