// What the tests do on the page, as a person would.

import assert from "node:assert/strict";
import { after } from "node:test";

import { edit, launch, startReview } from "./rig.js";

/** @typedef {import("playwright-core").Page | import("playwright-core").FrameLocator} Page */

export const LINES = Array.from({ length: 40 }, (_, index) => `line ${index + 1} of the text\n`).join("");
export const THREE_HUNKS = edit("text.txt", ["line 5 of", "row 5 of"], ["line 20 of", "row 20 of"], ["line 35 of", "row 35 of"]);

export const browser = await launch();
after(() => browser.close());

/**
 * Opens the review, and fails the test if the page throws, breaks its own policy or asks for anything outside.
 * @param {import("node:test").TestContext} t @param {import("./rig.js").Project} project @param {string[]} options
 */
export async function open(t, project, ...options) {
  const review = await startReview([...project.state, ...options]);
  const page = await browser.newPage();
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security") && faults.push(message.text()));
  page.on("request", (request) => {
    if (!request.url().startsWith(new URL(review.link).origin)) faults.push(request.url());
  });
  t.after(async () => {
    await page.close();
    review.child.kill();
    await review.ended;
    project.remove();
    assert.deepEqual(faults, []);
  });
  await page.goto(review.link);
  await idle(page);
  return { ...review, page };
}

/** Waits until the page has the overview or a file, and is doing nothing. @param {Page} page */
export function idle(page) {
  return page.locator("body:not([aria-busy]) :is(.summary, .title .take:enabled, .unseen-note, #message.warning)").first().waitFor();
}

/** Waits until the page has a file's diff and is doing nothing. @param {Page} page */
export function ready(page) {
  return page.locator("body:not([aria-busy]) .title .take:enabled").waitFor();
}

/** @param {Page} page @param {string} name */
export async function choose(page, name) {
  await page.locator("body:not([aria-busy]) .row", { hasText: name }).click();
  await ready(page);
}

/** @param {Page} page @param {string} text */
export function told(page, text) {
  return page.locator("body:not([aria-busy]) #message", { hasText: text }).waitFor();
}

/** @param {Page} page @param {string} name */
export function press(page, name) {
  return page.getByRole("button", { name, exact: true }).first().click();
}

/** @param {Page} page @param {string} name */
export function confirm(page, name) {
  return page.getByRole("dialog").getByRole("button", { name, exact: true }).click();
}
