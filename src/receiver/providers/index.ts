import { github } from "./github.ts";
import type { Provider } from "./provider.ts";
import { shopify } from "./shopify.ts";
import { slack } from "./slack.ts";
import { stripe } from "./stripe.ts";
import { twilio } from "./twilio.ts";

export const PROVIDER_NAMES = ["stripe", "github", "shopify", "slack", "twilio"] as const;

export type ProviderName = (typeof PROVIDER_NAMES)[number];

export const PROVIDERS: Readonly<Record<ProviderName, Provider>> = { stripe, github, shopify, slack, twilio };
