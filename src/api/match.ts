/** A number as decimal text, for one that a double would round. */
export interface MatchNumber {
  $number: string;
}

/** `BigNumber` is `bigint` in input, where it is converted to a `MatchNumber`. */
export type MatchOperand<BigNumber = never> = string | number | boolean | null | MatchNumber | BigNumber;

/** A number is compared only with numbers, and a string only with strings, by UTF-16 code unit. */
export type MatchBound<BigNumber = never> = string | number | MatchNumber | BigNumber;

/** Every operator that is present must be true. */
export interface MatchOperators<BigNumber = never> {
  /** The value equals one of these. */
  $in?: readonly MatchOperand<BigNumber>[];
  /** The value differs from this, or is missing. */
  $ne?: MatchOperand<BigNumber>;
  /** Whether the path has a value. `null` is a value. */
  $exists?: boolean;
  $gt?: MatchBound<BigNumber>;
  $gte?: MatchBound<BigNumber>;
  $lt?: MatchBound<BigNumber>;
  $lte?: MatchBound<BigNumber>;
  /** The value is a string that starts with this. */
  $prefix?: string;
}

/** The value that a path must equal, or operators. */
export type MatchCondition<BigNumber = never> = MatchOperand<BigNumber> | MatchOperators<BigNumber>;
