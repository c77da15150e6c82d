import type { Namespace } from "../../sql/render.ts";

export const NAMESPACE: Namespace = { dialect: "sqlite", prefix: "hooklane_" };
