import { sign as signGitHub } from "@octokit/webhooks-methods";
import { createVerifier } from "hooklane/receiver";
import { signRequest } from "hooklane/testing";
import Stripe from "stripe";
import { afterEach, describe, expect, test, vi } from "vitest";
import * as z from "zod";

afterEach(() => vi.useRealTimers());

/** The time of Slack's published example. */
const SIGNED_AT = 1_531_420_618;
const TWILIO_URL = "https://example.com/sms?team=a";
const STRIPE_BODY =
  '{"id":"evt_1","object":"event","type":"invoice.paid","account":"acct_1","data":{"object":{"id":"é"}}}';
const GITHUB_BODY = '{"action":"opened","title":"é😀"}';

// The Shopify and Twilio signatures were made by @shopify/shopify-api 15.2.0 and twilio 6.4.1.
const EXAMPLES = {
  stripe: {
    secret: "whsec_notBase64!",
    body: STRIPE_BODY,
    headers: {
      "Stripe-Signature": Stripe.webhooks.generateTestHeaderString({
        payload: STRIPE_BODY,
        secret: "whsec_notBase64!",
        timestamp: SIGNED_AT,
      }),
    },
    expected: {
      id: "evt_1",
      type: "invoice.paid",
      timestamp: new Date(SIGNED_AT * 1000),
      data: JSON.parse(STRIPE_BODY),
    },
  },
  github: {
    secret: "a secret",
    body: GITHUB_BODY,
    headers: {
      "X-Hub-Signature-256": await signGitHub("a secret", GITHUB_BODY),
      "X-GitHub-Delivery": "d1",
      "X-GitHub-Event": "issues",
    },
    expected: { id: "d1", type: "issues", timestamp: null, data: { action: "opened" } },
  },
  shopify: {
    secret: "shpss_secret",
    body: '{"id":820982911946154508,"note":"é"}',
    headers: {
      "X-Shopify-Hmac-Sha256": "CBZHypppcHVR0waMk+78yl6N9OFyYbxi43AJQaZFIk4=",
      "X-Shopify-Webhook-Id": "w1",
      "X-Shopify-Event-Id": "shared",
      "X-Shopify-Topic": "orders/create",
    },
    expected: { id: "w1", type: "orders/create", timestamp: null, data: { id: { value: "820982911946154508" } } },
  },
  slack: {
    secret: "8f742231b10e8888abcd99yyyzzz85a5",
    body: "token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V&channel_name=foobar&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text=&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c",
    headers: {
      "X-Slack-Signature": "v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503",
      "X-Slack-Request-Timestamp": String(SIGNED_AT),
    },
    expected: {
      id: "398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c",
      type: "/webhook-collect",
      timestamp: new Date(SIGNED_AT * 1000),
      data: { user_name: "roadrunner" },
    },
  },
  twilio: {
    secret: "12345",
    body: "MessageSid=SM1&MessageStatus=delivered&Tag=b&Body=%C3%A9+%26+%2B1&Tag=a",
    headers: { "X-Twilio-Signature": "RV/vaiqKnkaBSiAKepJIgBqdZYo=", "I-Twilio-Idempotency-Token": "t1" },
    expected: { id: "t1", type: "message.delivered", timestamp: null, data: { Body: "é & +1", Tag: ["b", "a"] } },
  },
};

const INVALID = { code: "SIGNATURE_INVALID" };

function verifyExample(provider, changes = {}) {
  const { secret, body, headers, url = TWILIO_URL, now = SIGNED_AT } = { ...EXAMPLES[provider], ...changes };
  vi.setSystemTime(now * 1000);
  return createVerifier({ provider, secrets: ["previous", secret] }).verify(body, headers, { url });
}

describe.each(Object.keys(EXAMPLES))("%s", (provider) => {
  const { secret, body, expected } = EXAMPLES[provider];

  test("accepts the provider's signature, and returns its id and type", async () => {
    expect(await verifyExample(provider, { secret: `${secret}\n` })).toMatchObject({ kind: "event", ...expected });
  });

  test("rejects a changed body, another secret and missing headers", async () => {
    for (const changes of [{ body: body.replace("e", "f") }, { secret: "other" }, { headers: {} }]) {
      await expect(verifyExample(provider, changes)).rejects.toMatchObject(INVALID);
    }
    await expect(verifyExample(provider, { body: {} })).rejects.toMatchObject({ code: "RAW_BODY_REQUIRED" });
  });

  test("accepts the output of signRequest", async () => {
    const data = { EventType: "a.b" };
    const request = signRequest({
      provider,
      secret,
      id: "id1",
      type: "a.b",
      data,
      url: TWILIO_URL,
      timestamp: SIGNED_AT * 1000,
    });
    expect(await verifyExample(provider, request)).toMatchObject({ id: "id1", type: "a.b", data });
  });
});

test.each(["stripe", "slack"])("%s rejects a time outside the tolerance, and a changed time", async (provider) => {
  for (const now of [SIGNED_AT + 301, SIGNED_AT - 301]) {
    await expect(verifyExample(provider, { now })).rejects.toMatchObject({ code: "TIMESTAMP_OUT_OF_RANGE" });
  }
  const headers = JSON.parse(JSON.stringify(EXAMPLES[provider].headers).replace(`${SIGNED_AT}`, `${SIGNED_AT + 1}`));
  await expect(verifyExample(provider, { headers })).rejects.toMatchObject(INVALID);
});

test("Stripe: any v1 signature is accepted, and a v0 signature is not", async () => {
  const header = EXAMPLES.stripe.headers["Stripe-Signature"];
  const verify = (value) => verifyExample("stripe", { headers: { "stripe-signature": value } });
  expect((await verify(header.replace("v1=", "v1=00,v1="))).id).toBe("evt_1");
  await expect(verify(header.replace("v1=", "v0="))).rejects.toMatchObject(INVALID);
});

test("Stripe's library accepts the output of signRequest", () => {
  const { body, headers } = signRequest({ provider: "stripe", secret: "whsec_1", type: "invoice.paid" });
  expect(Stripe.webhooks.constructEvent(body, headers["stripe-signature"], "whsec_1").type).toBe("invoice.paid");
});

test("GitHub: a form is parsed, and another format passes only verifySignature", async () => {
  const verifier = createVerifier({ provider: "github", secrets: ["s"] });
  const signBody = async (body) => [body, { "x-hub-signature-256": await signGitHub("s", body) }];
  const form = await signBody(new URLSearchParams({ payload: GITHUB_BODY }).toString());
  expect((await verifier.verify(...form)).data).toEqual(JSON.parse(GITHUB_BODY));
  const text = await signBody("Hello, World!");
  expect(verifier.verifySignature(...text).id).toMatch(/^sha256:[0-9a-f]{64}$/);
  await expect(verifier.verify(...text)).rejects.toMatchObject({ code: "EVENT_VALIDATION" });
});

test("Shopify: the headers of an Events subscription are read", async () => {
  const headers = Object.entries(EXAMPLES.shopify.headers).map(([name, value]) => [name.slice(2), value]);
  expect(await verifyExample("shopify", { headers: new Headers(headers) })).toMatchObject(EXAMPLES.shopify.expected);
});

test.each([
  ['{"type":"url_verification","challenge":"abc"}', { kind: "challenge", responseBody: "abc" }],
  [`payload=${encodeURIComponent('{"type":"block_actions","trigger_id":"t1"}')}`, { id: "t1", type: "block_actions" }],
])("Slack: %s", async (body, expected) => {
  const { headers } = signRequest({ provider: "slack", secret: "s", body });
  expect(await createVerifier({ provider: "slack", secrets: ["s"] }).verify(body, headers)).toMatchObject(expected);
});

describe("Twilio", () => {
  const verifySigned = (signature, changes = {}, headers = {}) =>
    verifyExample("twilio", { headers: { "x-twilio-signature": signature, ...headers }, ...changes });

  test("the URL is required and signed, with or without its port", async () => {
    await expect(verifyExample("twilio", { url: "/sms?team=a" })).rejects.toMatchObject({ code: "INVALID_INPUT" });
    await expect(verifyExample("twilio", { url: `${TWILIO_URL}b` })).rejects.toMatchObject(INVALID);
    expect((await verifyExample("twilio", { url: "https://u:p@example.com:8443/sms?team=a" })).id).toBe("t1");
    expect((await verifySigned("S2HOtTBY/P5hS3cwaPUKZAbxGVQ=")).type).toBe("message.delivered");
  });

  test("a shared key signs with SHA-256", async () => {
    const settings = { "x-twilio-webhooks-signature-settings": "key=k,algorithm=HMAC_SHA256" };
    const message = await verifySigned("2/nFBl1b0E8sq+hEJZIDrVxk22qCZQuhsGGTbIyZKZg=", {}, settings);
    expect(message.type).toBe("message.delivered");
  });

  test("a JSON body must match bodySHA256", async () => {
    const url = `${TWILIO_URL}&bodySHA256=725c660c48c6de96f36c72c46fc1563666260d73156e12745dd62ee9d11bf1ff`;
    const verify = (body) => verifySigned("ReWIElQ8TGyA9k5FOdiR1A/Q8ZI=", { url, body });
    expect((await verify('{"EventType":"onMessageAdded"}')).type).toBe("onMessageAdded");
    for (const body of ['{"EventType":"other"}', ""]) await expect(verify(body)).rejects.toMatchObject(INVALID);
  });

  test("a GET has its fields in the query, which URL re-encodes", async () => {
    const url = new URL("https://example.com/voice?CallStatus=ringing&Name=O'Neil");
    const message = await verifySigned("KNa6Y6uHtwAJ3UsHDtio7L7obTM=", { url, body: "" });
    expect(message).toMatchObject({ type: "call.ringing", data: { Name: "O'Neil" } });
  });
});

test("events validates the payload by the provider's type", async () => {
  const verifier = createVerifier({
    provider: "github",
    secrets: ["s"],
    events: { push: z.object({ ref: z.string() }) },
  });
  const verify = (type, data) => {
    const { body, headers } = signRequest({ provider: "github", secret: "s", type, data });
    return verifier.verify(body, headers);
  };
  expect((await verify("push", { ref: "main", other: 1 })).data).toEqual({ ref: "main" });
  expect((await verify("ping", {})).kind).toBe("unlisted");
  await expect(verify("push", {})).rejects.toMatchObject({ code: "EVENT_VALIDATION" });
});

test.each([
  [{ provider: "paypal", secrets: ["s"] }, "stripe"],
  [{ provider: "github", secrets: [" "] }, "is empty"],
  [{ provider: "github", secrets: [undefined] }, "environment variable"],
  [{ provider: "github", secrets: [] }, "must not be empty"],
  [{ provider: "github", secrets: ["s"], endpointId: "a" }, "endpointId"],
])("invalid options are rejected (%#)", (options, cause) => {
  expect(() => createVerifier(options)).toThrow(cause);
});
