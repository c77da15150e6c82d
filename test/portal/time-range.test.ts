import { expect, onTestFinished, test } from "vitest";
import { getRangeBounds, toCustomRange } from "../../portal/src/lib/time-range.ts";

test("a custom range includes its last day or minute, also across a daylight-saving change", () => {
  const previousZone = process.env.TZ;
  onTestFinished(
    () => void (previousZone === undefined ? delete process.env.TZ : Object.assign(process.env, { TZ: previousZone })),
  );
  process.env.TZ = "Europe/Berlin";
  const since = "2027-03-27T23:30:00.000Z";
  expect(getRangeBounds(toCustomRange(since))).toEqual({ since });
  const day = { range: "custom", from: "2027-03-28", to: "2027-03-28" };
  expect(getRangeBounds(day)).toEqual({ since: "2027-03-27T23:00:00.000Z", until: "2027-03-28T22:00:00.000Z" });
  expect(getRangeBounds({ ...day, fromTime: "09:00", toTime: "10:08" })).toEqual({
    since: "2027-03-28T07:00:00.000Z",
    until: "2027-03-28T08:09:00.000Z",
  });
});
