// A live view ends at the newest row. It is sampled by M4 over windows of a fixed length that are
// counted from 1970, and it moves by whole windows. So a window keeps its points until it leaves.
import { floorDivide } from "./calendar.js";

/** @typedef {import("./scene.js").Scene} Scene */

/** @type {(scene: Scene, width: number) => Scene} With about a window for each pixel. */
export function follow(scene, width) {
  const window = -floorDivide(-scene.span, BigInt(width));
  const to = (floorDivide(scene.axis.extent.to, window) + 1n) * window;
  const from = floorDivide(to - scene.span, window) * window;
  return { ...scene, method: "m4", window, range: { from, to } };
}
