import type { EventSchemas } from "../api/events.ts";
import { createProviderVerifier, type ProviderVerifier, type ProviderVerifierOptions } from "./provider-verifier.ts";
import { createStandardVerifier, type Verifier, type VerifierOptions } from "./standard-verifier.ts";

/** Verifies the webhooks of Stripe, GitHub, Shopify, Slack or Twilio. */
export function createVerifier<Schemas extends EventSchemas = EventSchemas>(
  options: ProviderVerifierOptions<Schemas>,
): ProviderVerifier<Schemas>;
/** Verifies Standard Webhooks, such as those of Hooklane and Svix. */
export function createVerifier<Schemas extends EventSchemas = EventSchemas>(
  options: VerifierOptions<Schemas>,
): Verifier<Schemas>;
export function createVerifier(options: ProviderVerifierOptions | VerifierOptions): ProviderVerifier | Verifier {
  const hasProvider = typeof options === "object" && options !== null && "provider" in options;
  return hasProvider ? createProviderVerifier(options) : createStandardVerifier(options);
}
