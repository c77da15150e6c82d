/** The exact value `sign × 0.digits × 10^exponent`. `digits` has no leading or trailing zero. */
export interface Decimal {
  sign: -1 | 0 | 1;
  digits: string;
  exponent: number;
}

/** Parses a JSON number in linear time. */
export function parseDecimal(source: string): Decimal {
  const [, minus, integer = "", fraction = "", exponent = "0"] =
    /^(-?)(\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/i.exec(source) ?? [];
  const allDigits = integer + fraction;
  const start = allDigits.search(/[1-9]/);
  if (start === -1) return { sign: 0, digits: "", exponent: 0 };
  let end = allDigits.length;
  while (allDigits[end - 1] === "0") end--;
  return {
    sign: minus ? -1 : 1,
    digits: allDigits.slice(start, end),
    exponent: integer.length - start + Number(exponent),
  };
}

/** Returns a negative number if `a < b`, 0 if they are equal, and a positive number otherwise. */
export function compareDecimals(a: Decimal, b: Decimal): number {
  if (a.sign !== b.sign) return a.sign - b.sign;
  if (a.exponent !== b.exponent) return a.exponent < b.exponent ? -a.sign : a.sign;
  return a.digits === b.digits ? 0 : a.digits < b.digits ? -a.sign : a.sign;
}
