import type { Socket } from "node:net";

export interface Request {
  /** The request line and the headers. */
  head: string;
  body: Buffer[];
}

const END_OF_HEAD = Buffer.from("\r\n\r\n");
const CONTENT_LENGTH = /\r\ncontent-length: (\d+)/i;

/**
 * Splits a connection into requests. The receiver shares the cores with the contender, so this does far less than
 * `node:http` would: it supports only bodies with a content-length, which is what every contender sends.
 */
export function readRequests(socket: Socket, onRequest: (request: Request) => void): void {
  let partialHead: Buffer | null = null;
  let request: Request | null = null;
  let remainingBytes = 0;
  socket.on("error", () => {});
  socket.on("data", (chunk: Buffer) => {
    const bytes: Buffer = partialHead ? Buffer.concat([partialHead, chunk]) : chunk;
    partialHead = null;
    for (let offset = 0; offset < bytes.length;) {
      if (!request) {
        const end = bytes.indexOf(END_OF_HEAD, offset);
        if (end === -1) {
          partialHead = bytes.subarray(offset);
          return;
        }
        request = { head: bytes.toString("latin1", offset, end), body: [] };
        remainingBytes = Number(CONTENT_LENGTH.exec(request.head)?.[1] ?? 0);
        offset = end + END_OF_HEAD.length;
      }
      const bodyChunk = bytes.subarray(offset, offset + remainingBytes);
      request.body.push(bodyChunk);
      offset += bodyChunk.length;
      remainingBytes -= bodyChunk.length;
      if (remainingBytes > 0) return;
      onRequest(request);
      request = null;
    }
  });
}
