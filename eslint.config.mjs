import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target", "dist"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.nodeBuiltin },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
  {
    // The review page, and the parts of its tests that run in it.
    files: ["src/review_page/*.js", "interop/review-suite/*.js"],
    languageOptions: { globals: globals.browser },
  },
];
