import { defineConfig } from "vite";
import { embedAssets } from "./embed-assets.ts";

export default defineConfig({
  base: "./",
  logLevel: "warn",
  plugins: [embedAssets(new URL("../src/http/portal/assets.generated.ts", import.meta.url))],
  build: {
    // The first versions with light-dark() and relative colors.
    target: ["chrome123", "firefox128", "safari18"],
    write: false,
    modulePreload: false,
    cssCodeSplit: false,
    rolldownOptions: { input: "src/main.tsx" },
  },
});
