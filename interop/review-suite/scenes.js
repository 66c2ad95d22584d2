// Small made-up jobs, for screenshots and tests.

import { edit, png } from "./rig.js";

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

const KINDS = ["Invoices", "Letters", "Photos", "Receipts", "Scans", "Statements"];
const LOOSE = Array.from({ length: 300 }, (_, index) => `${KINDS[index % 6].toLowerCase()}-${1000 + index}.${index % 6 === 2 ? "png" : "txt"}`);
const DEEP = "src/checkout/payment/providers/regional/adapters/with-a-very-long-folder-name/shipping-and-handling.js";

/** @typedef {{files: Record<string, string | Buffer>, make: (project: import("./rig.js").Project) => void, opened: string}} Scene */

/** @type {Record<string, Scene>} */
export const SCENES = {
  refactoring: {
    files: {
      "README.md": "# Shop\n\nOrders over 50 euros ship free.\n",
      "assets/logo.png": png(160, 90, [40, 110, 200]),
      "src/cart.js": CART,
      [DEEP]: CART,
      "src/legacy.js": "export const VAT = 0.19;\n",
      "src/util.js": "export const round = (n) => Math.round(n * 100) / 100;\n",
    },
    make: (project) =>
      project.job(
        [edit("src/cart.js", ["priceOf(item) * item.count", "priceOf(item, cart.currency) * item.quantity"], ["> 50", ">= 75"])],
        [edit("README.md", ["over 50", "from 75"]), edit(DEEP, ["4.95", "5.95"]), { op: "delete", paths: ["src/legacy.js", "assets/logo.png"] }],
        [{ op: "move", path: "src/util.js", destination: "src/money.js" }],
        [{ op: "write", path: "tests/cart.test.js", content: 'import { total } from "../src/cart.js";\n' }],
      ),
    opened: "cart.js",
  },
  tidy: {
    files: Object.fromEntries(LOOSE.map((name) => [`Downloads/${name}`, name.endsWith("png") ? png(160, 120, [230, 140, 40]) : `${name}\nTotal: 120\n`])),
    make: (project) =>
      project.job([
        ...LOOSE.map((name, index) => ({ op: "move", path: `Downloads/${name}`, destination: `Sorted/${KINDS[index % 6]}/${name}` })),
        edit("Sorted/Receipts/receipts-1153.txt", ["120", "210"]),
      ]),
    opened: "receipts-1153",
  },
  workbook: {
    files: {},
    make: (project) => {
      project.job([{ op: "write", path: "budget.xlsx", content: "Item,Jun,Jul,Rate\nRent,500,500,0.0349\nPower,80,85,0.01\n" }]);
      const cells = [{ cell: "C2", value: "900" }, { cell: "D2", value: "0.0251" }, { cell: "A4", value: "Total" }, { cell: "C4", formula: "=SUM(C2:C3)" }];
      project.call("edit_sheet", { path: "budget.xlsx", cells });
    },
    opened: "budget.xlsx",
  },
  conflict: {
    files: { "src/cart.js": CART, "README.md": "# Shop\n" },
    make: (project) => {
      project.job([edit("src/cart.js", ["item.count", "item.quantity"], ["> 50", ">= 75"]), edit("README.md", ["Shop", "The shop"])]);
      project.write("src/cart.js", project.read("src/cart.js").replace(">= 75", ">= 60"));
    },
    opened: "cart.js",
  },
  shell: {
    files: { "src/cart.js": CART, "notes/todo.txt": "ship it\n", "build.sh": "make\n", ".env": "KEY=1\n" },
    make: (project) => project.shell("sed -i s/4.95/5.95/ src/cart.js; rm -r notes; chmod +x build.sh; echo KEY=2 >.env; echo done >build.log"),
    opened: "build.sh",
  },
};
