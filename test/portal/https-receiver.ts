import { once } from "node:events";
import { type AddressInfo, connect } from "node:net";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import { createReceiver, type TestReceiver } from "hooklane/testing";
import { issueCertificate } from "../destinations/http/certificates.ts";

/** A test receiver behind a TLS terminator, with a certificate of the test authority. */
export async function createHttpsReceiver(): Promise<TestReceiver> {
  const receiver = await createReceiver();
  const server = createServer(await issueCertificate("receiver.test"), (socket) => {
    pipeline(socket, connect(Number(new URL(receiver.url).port), "127.0.0.1"), socket, () => socket.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    ...receiver,
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.close();
      return receiver.close();
    },
  };
}
