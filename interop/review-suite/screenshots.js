// Takes pictures of the page with each made-up job: its overview and one file, in light, in dark and in a narrow panel.
// docs/review.png is refactoring-light-file.png, and docs/review-overview.png is tidy-light.png.

import { mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { Chat } from "./chat.js";
import { launch, Project, startReview } from "./rig.js";
import { SCENES } from "./scenes.js";

const LOOKS = /** @type {const} */ ([["light", "light", 1000, 600], ["dark", "dark", 1000, 600], ["narrow", "light", 380, 720]]);

const browser = await launch();
/** @param {string} name */
const picture = (name) => ({ path: join(process.argv[2], `${name}.png`) });
for (const [name, { files, make, opened }] of Object.entries(SCENES)) {
  // The page shows the project's path, so it gets a plain one. This fails if the name is taken.
  const top = join(tmpdir(), "example");
  mkdirSync(top);
  const project = new Project(files, top);
  make(project);
  const { child, link } = await startReview(project.state);
  try {
    const page = await browser.newPage();
    await page.goto(link);
    await page.locator("#jobs option").first().waitFor({ state: "attached" });
    for (const [look, colorScheme, width, height] of LOOKS) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height });
      await page.keyboard.press("o");
      await page.screenshot(picture(`${name}-${look}`));
      await page.locator(".row", { hasText: opened }).first().click();
      await page.locator(".title .take:enabled").waitFor();
      await page.screenshot(picture(`${name}-${look}-file`));
    }
    await page.close();
    if (name === "refactoring") {
      project.stage([{ op: "write", path: "src/vat.js", content: "export const VAT = 0.2;\n" }, { op: "delete", path: "README.md" }]);
      const chat = await Chat.start(browser, project, ["--stage"]);
      await (await chat.show(await chat.review())).locator(".summary").waitFor();
      await chat.page.locator("iframe").screenshot(picture("chat"));
      await chat.close();
    }
  } finally {
    child.kill();
    project.remove();
  }
}
await browser.close();
