import js from "@eslint/js";

export default [
  js.configs.recommended,
  { languageOptions: { globals: { AbortController: "readonly" } } },
  { rules: { eqeqeq: "error", "max-len": ["error", 100], "prefer-const": "error" } },
];
