import { type Cipheriv, createCipheriv, createDecipheriv, type Decipheriv, hash } from "node:crypto";

const BLOCK_BYTES = 16;
const NUMBER_OFFSET = 8;
/** A UUID's version overwrites four bits of the block and its variant two, so decryption tries every value. */
const OVERWRITTEN_VALUES = 2 ** 6;

/**
 * Encrypts row ids, which would otherwise reveal the traffic of all tenants. Each id is one AES block with eight leading
 * zero bytes, so encryption is deterministic and decryption detects forged input. Applications store the resulting
 * UUIDs, so the format must not change.
 */
export class IdCipher {
  readonly #cipher: Cipheriv;
  readonly #decipher: Decipheriv;

  constructor(secret: string) {
    const key = hash("sha256", secret, "buffer");
    // ECB without padding keeps no state between blocks, so both objects are reusable.
    this.#cipher = createCipheriv("aes-256-ecb", key, null).setAutoPadding(false);
    this.#decipher = createDecipheriv("aes-256-ecb", key, null).setAutoPadding(false);
  }

  toUuid(number: number): string {
    const block = this.#encrypt([number]);
    block.writeUInt8((block.readUInt8(6) & 0x0f) | 0x40, 6);
    block.writeUInt8((block.readUInt8(8) & 0x3f) | 0x80, 8);
    return block.toString("hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  }

  /** Returns undefined unless `toUuid` produced `uuid`. */
  fromUuid(uuid: string): number | undefined {
    const candidates = Buffer.alloc(OVERWRITTEN_VALUES * BLOCK_BYTES, uuid.replaceAll("-", ""), "hex");
    for (let bits = 0, offset = 0; bits < OVERWRITTEN_VALUES; bits++, offset += BLOCK_BYTES) {
      candidates.writeUInt8(candidates.readUInt8(offset + 6) ^ ((bits & 0xf) << 4), offset + 6);
      candidates.writeUInt8(candidates.readUInt8(offset + 8) ^ ((bits >> 4) << 6), offset + 8);
    }
    const [number] = this.#decrypt(candidates);
    return number !== undefined && this.toUuid(number) === uuid.toLowerCase() ? number : undefined;
  }

  toText(numbers: readonly number[]): string {
    return this.#encrypt(numbers).toString("base64url");
  }

  /** Returns undefined unless `toText` produced `text` from `count` numbers. */
  fromText(text: string, count: number): number[] | undefined {
    const blocks = Buffer.from(text, "base64url");
    const numbers = blocks.length === count * BLOCK_BYTES ? this.#decrypt(blocks) : [];
    return numbers.length === count ? numbers : undefined;
  }

  #encrypt(numbers: readonly number[]): Buffer {
    const blocks = Buffer.alloc(numbers.length * BLOCK_BYTES);
    for (const [index, number] of numbers.entries()) blocks.writeDoubleBE(number, index * BLOCK_BYTES + NUMBER_OFFSET);
    return this.#cipher.update(blocks);
  }

  /** Omits the blocks that do not start with eight zero bytes. */
  #decrypt(ciphertext: Buffer): number[] {
    const blocks = this.#decipher.update(ciphertext);
    const numbers: number[] = [];
    for (let offset = 0; offset < blocks.length; offset += BLOCK_BYTES) {
      if (blocks.readBigUInt64BE(offset) === 0n) numbers.push(blocks.readDoubleBE(offset + NUMBER_OFFSET));
    }
    return numbers;
  }
}
