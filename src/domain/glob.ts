/** `*` matches any sequence of characters. One pass, without the backtracking of a regular expression. */
export function matchesGlob(glob: string, text: string): boolean {
  let starIndex = glob.indexOf("*");
  if (starIndex === -1) return glob === text;
  if (!text.startsWith(glob.slice(0, starIndex))) return false;
  let position = starIndex;
  for (
    let next = glob.indexOf("*", starIndex + 1);
    next !== -1;
    starIndex = next, next = glob.indexOf("*", starIndex + 1)
  ) {
    const segment = glob.slice(starIndex + 1, next);
    const found = text.indexOf(segment, position);
    if (found === -1) return false;
    position = found + segment.length;
  }
  const last = glob.slice(starIndex + 1);
  return text.length - last.length >= position && text.endsWith(last);
}
