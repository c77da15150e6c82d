import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";

/** A vault that encrypts with a random AES key. */
export function createVault() {
  const key = randomBytes(32);
  return {
    async encrypt(plain: string) {
      const nonce = randomBytes(16);
      return `${nonce.toString("hex")}\n${createCipheriv("aes-256-ctr", key, nonce).update(plain, "utf8", "hex")}`;
    },
    async decrypt(encrypted: string) {
      const [nonce, ciphertext] = encrypted.split("\n").map((part) => Buffer.from(part, "hex"));
      return createDecipheriv("aes-256-ctr", key, nonce).update(ciphertext).toString();
    },
  };
}
