// The chart as one PNG: its legend, its panels with their captions, and its time axis.
import { make, theme } from "../dom.js";
import { AXIS_HEIGHT, AXIS_ROW } from "./time_axis.js";

/** @typedef {{text: string, x: number, y: number, font: string, color: string}} Writing */

const MARGIN = 16;
const ROW = 18;
const SWATCH = 14;

/** Sets text from left to right and down the page. No name is cut: it goes on in the next row. */
class Flow {
  /** @type {Writing[]} */
  writings = [];
  x = MARGIN;
  y = MARGIN / 2;

  /**
   * @param {CanvasRenderingContext2D} pen To measure with.
   * @param {number} width
   */
  constructor(pen, width) {
    this.pen = pen;
    this.right = width - MARGIN;
  }

  endRow() {
    if (this.x > MARGIN) [this.x, this.y] = [MARGIN, this.y + ROW];
  }

  /** @type {(text: string, font: string, color: string, lineColor?: string) => void} */
  add(text, font, color, lineColor) {
    const { pen, writings } = this;
    pen.font = font;
    const indent = lineColor ? SWATCH : 0;
    if (this.x + indent + pen.measureText(text).width > this.right) this.endRow();
    if (lineColor) writings.push({ text: "●", x: this.x, y: this.y, font, color: lineColor });
    const x = this.x + indent;
    let row = "";
    for (const letter of text) {
      if (x + pen.measureText(row + letter).width > this.right) {
        writings.push({ text: row, x, y: this.y, font, color });
        [row, this.y] = ["", this.y + ROW];
      }
      row += letter;
    }
    writings.push({ text: row, x, y: this.y, font, color });
    this.x = x + pen.measureText(row).width + MARGIN;
  }
}

/** @type {(chart: import("./chart.js").Chart) => Promise<Blob>} */
export function pictureOf({ legend, panels, timeAxis }) {
  const colors = theme();
  const { width } = panels[0].plot;
  const canvas = make("canvas", "");
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const flow = new Flow(pen, width);
  for (const { label, color } of legend) flow.add(label, `12px ${colors.font}`, colors.text, color);
  const tops = panels.map(({ scale, plot }) => {
    flow.endRow();
    flow.add(scale.title, `bold 13px ${colors.font}`, colors.text);
    flow.endRow();
    flow.y += plot.height;
    return flow.y - plot.height;
  });

  const height = flow.y + AXIS_HEIGHT + MARGIN / 2;
  canvas.width = width * uPlot.pxRatio;
  canvas.height = height * uPlot.pxRatio;
  pen.scale(uPlot.pxRatio, uPlot.pxRatio);
  pen.fillStyle = colors.card;
  pen.fillRect(0, 0, width, height);
  panels.forEach(({ plot }, i) => pen.drawImage(plot.ctx.canvas, 0, tops[i], width, plot.height));
  pen.textBaseline = "middle";
  for (const { text, x, y, font, color } of flow.writings) {
    Object.assign(pen, { font, fillStyle: color });
    pen.fillText(text, x, y + ROW / 2);
  }
  Object.assign(pen, { font: `11px ${colors.font}`, fillStyle: colors.muted, textAlign: "center" });
  for (const { text, x, row } of timeAxis.labels) {
    pen.fillText(text, x, flow.y + (row + 0.5) * AXIS_ROW, width);
  }
  return new Promise((resolve, reject) => canvas.toBlob((picture) =>
    picture ? resolve(picture) : reject(new RangeError("the picture is too large"))));
}
