// Prints how long it takes from starting `batas review` until the page has drawn its overview. The browser is already running.

import { launch, startReview } from "./rig.js";

const RUNS = 5;

const browser = await launch();
const times = [];
for (let run = 0; run < RUNS; run++) {
  const page = await browser.newPage();
  const start = performance.now();
  const { child, link } = await startReview(["--state-dir", ...process.argv.slice(2)]);
  try {
    await page.goto(link, { waitUntil: "commit" });
    await page.waitForFunction(() => document.querySelector("#file .summary"), null, { timeout: 120000 });
    await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))));
    times.push((performance.now() - start) / 1000);
    console.log(`${times[run].toFixed(2)} s to the overview: ${await page.locator(".summary h2").innerText()}`);
  } finally {
    child.kill();
  }
  await page.close();
}
await browser.close();
console.log(`Median: ${times.sort((a, b) => a - b)[Math.floor(RUNS / 2)].toFixed(2)} s`);
