/** JSON text cannot produce a BigInt, so no event's own data can have this brand. It survives `structuredClone`. */
const BRAND = 1n;

/** A JSON number that is kept as its source text, because a double would change its digits. */
export class ExactNumber {
  readonly value: string;
  readonly exactNumberBrand = BRAND;

  constructor(source: string) {
    this.value = source;
  }

  toJSON(): RawJSON {
    return JSON.rawJSON(this.value);
  }

  toString(): string {
    return this.value;
  }

  /** The nearest double, for comparisons. */
  valueOf(): number {
    return Number(this.value);
  }
}

/** Also true for a clone that has lost the prototype. */
export function isExactNumber(value: unknown): value is { value: string } {
  return (value as Partial<ExactNumber> | null | undefined)?.exactNumberBrand === BRAND;
}

/** The digits from the first to the last that is not zero, ignoring sign, decimal point and exponent. */
function getSignificantDigits(source: string): string {
  const [mantissa = ""] = source.split(/e/i, 1);
  return /[1-9](?:\d*[1-9])?/.exec(mantissa.replace(".", ""))?.[0] ?? "";
}

/** Whether `value`, which was parsed from `source`, is printed as a different number. */
export function isRounded(value: number, source: string): boolean {
  return !Number.isFinite(value) || getSignificantDigits(String(value)) !== getSignificantDigits(source);
}

/** Whether `JSON.stringify(value)` differs from `source` by more than trailing zeros and the choice of notation. */
export function losesDigits(value: number, source: string): boolean {
  if (String(value) === source) return false;
  // From 1e21 on, JavaScript prints an exponent, which a receiver's integer type rejects.
  return /^-?\d{22,}$/.test(source) || isRounded(value, source);
}
