import type { WebhookSecretVault } from "./option-types.ts";

/** As `secretVault`, it stores secrets unencrypted, including in production. */
export class PlaintextSecretVault implements WebhookSecretVault {
  async encrypt(plaintext: string): Promise<string> {
    return plaintext;
  }

  async decrypt(ciphertext: string): Promise<string> {
    return ciphertext;
  }
}
