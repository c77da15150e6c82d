type Path = readonly PropertyKey[];

function isContainer(value: unknown): value is Record<PropertyKey, unknown> {
  return typeof value === "object" && value !== null;
}

/** Whether `path` leads to a member of an object, not an element of an array, whose value is null. */
export function isNullField(input: unknown, path: Path): boolean {
  if (typeof path.at(-1) !== "string") return false;
  return path.reduce<unknown>((parent, key) => (isContainer(parent) ? parent[key] : undefined), input) === null;
}

/** Returns a copy of `input` in which the members at `paths` are undefined. Only the objects on a path are copied. */
export function unsetFields(input: unknown, paths: readonly Path[], depth = 0): unknown {
  if (paths[0]?.length === depth) return undefined;
  const pathsByKey = Map.groupBy(paths, (path) => path[depth]);
  const unsetMember = (member: unknown, key: string | number): unknown => {
    const memberPaths = pathsByKey.get(key);
    return memberPaths ? unsetFields(member, memberPaths, depth + 1) : member;
  };
  if (Array.isArray(input)) return input.map(unsetMember);
  return Object.fromEntries(Object.entries(input as object).map(([key, member]) => [key, unsetMember(member, key)]));
}
