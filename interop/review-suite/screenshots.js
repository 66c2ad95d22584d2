// Takes pictures of the page with a small made-up job. docs/review.png is the light one.

import { mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { Chat } from "./chat.js";
import { edit, launch, png, Project, startReview } from "./rig.js";

const CART = `import { priceOf } from "./prices.js";

export function total(cart) {
  let sum = 0;
  for (const item of cart.items) {
    sum += priceOf(item) * item.count;
  }
  return sum;
}

export function isEmpty(cart) {
  return cart.items.length === 0;
}

export function shipping(cart) {
  if (total(cart) > 50) return 0;
  return 4.95;
}
`;

const FILES = {
  "README.md": "# Shop\n\nOrders over 50 euros ship free.\n",
  "assets/logo.png": png(160, 90, [40, 110, 200]),
  "assets/draft.png": png(160, 120, [230, 140, 40]),
  "src/cart.js": CART,
  "src/legacy.js": "export const VAT = 0.19;\n",
  "src/util.js": "export const round = (n) => Math.round(n * 100) / 100;\n",
};

// The page shows the project's path, so it gets a plain one. This fails if the name is taken.
const top = join(tmpdir(), "example");
mkdirSync(top);
const project = new Project(FILES, top);
project.job(
  [edit("src/cart.js", ["priceOf(item) * item.count", "priceOf(item, cart.currency) * item.quantity"], ["> 50", ">= 75"])],
  [edit("README.md", ["over 50", "from 75"]), { op: "delete", paths: ["src/legacy.js", "assets/logo.png"] }],
  [{ op: "move", path: "src/util.js", destination: "src/money.js" }],
  [{ op: "copy", path: "assets/draft.png", destination: "assets/logo.png" }],
  [{ op: "write", path: "tests/cart.test.js", content: 'import { total } from "../src/cart.js";\n' }],
);
project.write("README.md", "# Shop\n\nOrders from 60 euros ship free.\n");

const browser = await launch();
const { child, link } = await startReview(project.state);
try {
  const page = await browser.newPage({ viewport: { width: 1000, height: 600 } });
  await page.goto(link);
  /** @param {string} name @param {string} file @param {string} awaited */
  const shoot = async (name, file, awaited) => {
    await page.locator(".row", { hasText: file }).click();
    await page.locator(awaited).first().waitFor();
    await page.screenshot({ path: join(process.argv[2], `${name}.png`) });
  };
  await page.locator("#jobs option").first().waitFor({ state: "attached" });
  await shoot("light", "cart.js", "mark");
  await shoot("pictures", "logo.png", "img");
  await page.emulateMedia({ colorScheme: "dark" });
  await shoot("dark", "README.md", "mark");
  await page.setViewportSize({ width: 380, height: 720 });
  await shoot("narrow", "cart.js", "mark");

  project.stage([edit("src/cart.js", ["sum = 0", "sum = cart.deposit"], ["4.95", "5.95"]), { op: "delete", path: "assets/draft.png" }]);
  const chat = await Chat.start(browser, project, ["--stage"]);
  try {
    const frame = await chat.show(await chat.review());
    await frame.locator(".row", { hasText: "cart.js" }).click();
    await frame.locator("mark").first().waitFor();
    await chat.page.locator("iframe").screenshot({ path: join(process.argv[2], "chat.png") });
  } finally {
    await chat.close();
  }
} finally {
  child.kill();
  await browser.close();
  project.remove();
}
