// Times one step of a zoom, with the page's own code: its requests, and the reading of their answers.
// usage: node zoom_steps.mjs RUNS VIEW-URL...    Prints the seconds of each run of each view.
import { Api } from "../../coordinator/server/http/page/src/api.js";
import { sample } from "../../coordinator/server/http/page/src/sample.js";
import { Scenes } from "../../coordinator/server/http/page/src/scene.js";
import { parseView } from "../../coordinator/server/http/page/src/view.js";

const PIXELS = 1200;
const WARMING_RUNS = 3;

const [runs, ...urls] = process.argv.slice(2);
const views = [];
for (const url of urls) {
  const api = new Api(url);
  const scene = await new Scenes(api).resolve(parseView(new URL(url).hash), Scenes.emptyMenu());
  views.push({ api, scene, seconds: [], total: 0 });
}
for (let run = -WARMING_RUNS; run < Number(runs); run++) {
  for (const view of views) {
    const start = performance.now();
    ({ total: view.total } = await sample(view.api, view.scene, PIXELS));
    if (run >= 0) view.seconds.push((performance.now() - start) / 1000);
  }
}
console.log(JSON.stringify(views.map(({ seconds, total }) => ({ seconds, total }))));
