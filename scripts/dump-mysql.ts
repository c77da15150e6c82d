import mysql2, { type RowDataPacket } from "mysql2/promise";

/** Returns the SQL that recreates the tables of a database, with their rows and auto-increment counters. */
export async function dumpMysql(url: string): Promise<string> {
  await using connection = await mysql2.createConnection({ uri: url, supportBigNumbers: true, jsonStrings: true });
  const query = async (text: string): Promise<RowDataPacket[]> => (await connection.query<RowDataPacket[]>(text))[0];
  const statements: string[] = [];
  for (const table of (await query("show tables")).flatMap(Object.values)) {
    const [definition] = await query(`show create table ${table}`);
    statements.push(definition?.["Create Table"]);
    const storedColumns = (await query(`show columns from ${table}`))
      .filter(({ Extra }) => !/(VIRTUAL|STORED) GENERATED/.test(Extra))
      .map(({ Field }) => connection.escapeId(Field))
      .join(", ");
    for (const row of await query(`select ${storedColumns} from ${table}`)) {
      statements.push(`INSERT INTO ${table} (${storedColumns}) VALUES (${connection.escape(Object.values(row))})`);
    }
  }
  return statements.map((statement) => `${statement};\n`).join("");
}
