import { getErrorMessage } from "../../api/errors.ts";
import { plaintextScheme } from "../../crypto/encryption-schemes.ts";
import type { SecretCipher } from "../../crypto/secret-cipher.ts";
import { parseRevision } from "../../domain/revision.ts";
import { mapCredentials } from "../../endpoints/credentials.ts";
import type { Database } from "../../store/database.ts";
import { type EndpointRow, selectEndpoints } from "../../store/queries/endpoints.ts";
import { verifyShardCount } from "../../store/queries/shard-count.ts";

const PAGE_SIZE = 1_000;

/** The endpoints with credentials under one encryption scheme: one key, the vault, or plaintext. */
export interface KeyUsage {
  tag: string;
  encrypted: boolean;
  endpointCount: number;
  /** The id of the first such endpoint. */
  endpointId: string;
  /** Why this process cannot decrypt them, if it cannot. */
  decryptError: string | undefined;
}

/** Decrypts one value per scheme, so that a vault is called only once. */
export async function scanKeyUsage(db: Database, cipher: SecretCipher): Promise<KeyUsage[]> {
  await verifyShardCount(db, db.store);
  const usages = new Map<string, KeyUsage>();
  for (const shard of db.listShards()) {
    for await (const row of iterateEndpoints(shard)) {
      for (const [tag, sample] of await getSampleCiphertexts(row)) {
        const usage = usages.get(tag) ?? {
          tag,
          encrypted: tag !== plaintextScheme.tag,
          endpointCount: 0,
          endpointId: row.id,
          decryptError: await cipher.decrypt(sample).then(() => undefined, getErrorMessage),
        };
        usage.endpointCount++;
        usages.set(tag, usage);
      }
    }
  }
  return [...usages.values()];
}

async function* iterateEndpoints(db: Database): AsyncGenerator<EndpointRow> {
  let rows: EndpointRow[] = [];
  do {
    rows = await db.run(selectEndpoints({ afterKey: rows.at(-1)?.key }, PAGE_SIZE));
    yield* rows;
    // A page can end at its byte limit, so one with fewer than `PAGE_SIZE` rows need not be the last.
  } while (rows.length > 0);
}

async function getSampleCiphertexts(row: EndpointRow): Promise<Map<string, string>> {
  const { credentials } = parseRevision(row).settings;
  const secrets = credentials.secrets.filter(({ until }) => until === null || until > row.now);
  const samples = new Map<string, string>();
  await mapCredentials({ ...credentials, secrets }, async (ciphertext) => {
    samples.set(ciphertext.split(":", 1)[0] as string, ciphertext);
    return ciphertext;
  });
  return samples;
}
