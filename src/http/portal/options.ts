import * as z from "zod/mini";
import { nameSchema } from "../../validation/fields.ts";

export interface PortalOptions {
  /** Your product's name, shown in the header and the title. */
  name?: string;
  /** Your brand color, such as `"#0f766e"`. Shades that are readable in both themes are derived from it. */
  color?: string;
  /** Origins other than its own that may embed the portal in an iframe. */
  frameAncestors?: readonly string[];
}

const color = z
  .string()
  .check(z.trim(), z.regex(/^#([\da-f]{3}){1,2}$/i, 'must be a hexadecimal colour, such as "#0f766e"'));

/** Restrictive, because a space or semicolon would start another source or directive of the CSP header. */
const origin = z
  .string()
  .check(
    z.trim(),
    z.regex(
      /^https?:\/\/(\*\.)?[\da-z.-]+(:(\d+|\*))?\/?$/i,
      'must be an origin without a path, such as "https://app.example.com" or "https://*.example.com"',
    ),
  );

export const portalOptionsSchema = z.strictObject({
  name: z.optional(nameSchema),
  color: z.optional(color),
  frameAncestors: z.optional(z.array(origin)),
});
