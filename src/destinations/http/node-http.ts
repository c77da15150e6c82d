/** An `import` would evaluate the `WebSocket` getter of `node:http`, which loads Node's bundled copy of undici. */
export const { request, STATUS_CODES } = process.getBuiltinModule("node:http");
