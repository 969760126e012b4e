// The panels as one PNG, with their captions.
import { make, theme } from "./dom.js";
import { CAPTION, RIGHT } from "./panel.js";

const MARGIN = 16;

/** @type {(panels: import("./panel.js").Panel[]) => Promise<Blob>} */
export function pictureOf(panels) {
  const colors = theme();
  const { width } = panels[0].plot;
  const height = panels.reduce((sum, { plot }) => sum + CAPTION + plot.height, MARGIN);
  const canvas = make("canvas", "");
  canvas.width = width * uPlot.pxRatio;
  canvas.height = height * uPlot.pxRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(uPlot.pxRatio, uPlot.pxRatio);
  pen.fillStyle = colors.card;
  pen.fillRect(0, 0, width, height);
  pen.textBaseline = "middle";

  let top = MARGIN / 2;
  /** @type {(text: string, left: number, color: string) => number} Gives where it ends. */
  const write = (text, left, color) => {
    pen.fillStyle = color;
    pen.fillText(text, left, top + CAPTION / 2);
    return left + pen.measureText(text).width;
  };
  for (const { plot, title, legend } of panels) {
    pen.font = `bold 13px ${colors.font}`;
    const titleEnd = write(title.textContent ?? "", MARGIN, colors.text);
    pen.font = `12px ${colors.font}`;
    const needed = pen.measureText(legend.map(({ label }) => `● ${label}   `).join("")).width;
    let left = Math.max(width - RIGHT - needed, titleEnd + MARGIN);
    for (const { color, label } of legend) {
      left = write(`${label}   `, write("● ", left, color), colors.muted);
    }
    pen.drawImage(plot.ctx.canvas, 0, top + CAPTION, width, plot.height);
    top += CAPTION + plot.height;
  }
  return new Promise((resolve, reject) => canvas.toBlob((picture) =>
    picture ? resolve(picture) : reject(new RangeError("the picture is too large"))));
}
