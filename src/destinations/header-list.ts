/** `headerList` alternates names and values, as `Message.headers` does. */
export function toHeaderRecord(headerList: readonly string[]): Record<string, string> {
  return Object.fromEntries(
    headerList.flatMap((name, index) => (index % 2 === 0 ? [[name, headerList[index + 1] as string]] : [])),
  );
}
