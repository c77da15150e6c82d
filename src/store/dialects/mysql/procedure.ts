import { createHash } from "node:crypto";
import { NO_TRANSACTION_ERRNO } from "../../bridges/mysql-errors.ts";
import { LIMIT_PLACEHOLDER } from "./dialect.ts";
import { COLLATION } from "./parts.ts";

/** The first character of an instruction. Its length in `LENGTH_DIGITS` digits and a statement follow. */
export const Opcode = {
  /** Must be first. The statement resets the variables, and runs when the script ends or fails. */
  cleanup: "z",
  /** Must be second. The statement starts the transaction, and runs only on a connection that has no caller's. */
  isolation: "t",
  execute: "x",
  /** Runs the statement if `@hooklane_count` is positive. */
  executeIfRows: "y",
  /** Replaces `LIMIT_PLACEHOLDER` first. */
  executeWithLimit: "l",
  /**
   * If `@hooklane_count` is positive, handles each `[lock name, digest, seq]` of `@hooklane_claims`: inserts the digest
   * into `unique_keys`, and then runs the statement, if any, on that element of `@hooklane_rows` as `@hooklane_row`.
   * Lists the positions that met a duplicate key in `@hooklane_rejected`, and sets `@hooklane_count` to their number.
   */
  insertEach: "i",
} as const;

export const LENGTH_DIGITS = 9;

/**
 * When the holder of a key rolls back, InnoDB gives each waiter a gap lock, and two waiters then deadlock. So they wait
 * one at a time, behind a named lock. InnoDB cannot see a cycle through that lock, and this timeout ends one.
 */
const NAMED_LOCK_TIMEOUT_SECONDS = 5;

const PARAMETERS = "script_base64 longblob, data_base64 longblob, is_in_transaction integer";

/** The server restores `sql_mode` when a procedure returns. */
const EXECUTE_BODY = `begin
  declare script longblob default from_base64(script_base64);
  declare script_position, statement_length, row_index, row_total, is_duplicate, is_started integer default 0;
  declare opcode binary(1);
  declare cleanup_text longblob;
  declare claims, candidate_rows json;
  declare lock_name, claimed_digest varchar(64) charset ascii;
  declare previous_insert_id bigint unsigned default last_insert_id();
  declare exit handler for sqlexception
  begin
    if is_started then
      begin
        declare continue handler for 1305 begin end;
        if is_in_transaction then rollback to savepoint hooklane; else rollback and no chain no release; end if;
      end;
    end if;
    if lock_name is not null then do release_lock(lock_name); end if;
    if cleanup_text is not null then
      set @hooklane_statement = convert(cleanup_text using utf8mb4);
      prepare hooklane_statement from @hooklane_statement;
      execute hooklane_statement;
      deallocate prepare hooklane_statement;
    end if;
    do last_insert_id(previous_insert_id);
    set @hooklane_result = null;
    resignal;
  end;

  set session sql_mode = 'TRADITIONAL';
  if is_in_transaction then
    begin
      declare exit handler for 1305 signal sqlstate '25000'
        set mysql_errno = ${NO_TRANSACTION_ERRNO}, message_text = 'The connection has no open transaction';
      savepoint hooklane;
      release savepoint hooklane;
    end;
    savepoint hooklane;
  else
    rollback and no chain no release;
  end if;
  set is_started = 1, script_position = 1, @hooklane_data = from_base64(data_base64);

  while script_position < length(script) do
    set opcode = substring(script, script_position, 1),
      statement_length = cast(substring(script, script_position + 1, ${LENGTH_DIGITS}) as unsigned),
      @hooklane_statement = convert(substring(script, script_position + ${LENGTH_DIGITS + 1}, statement_length) using utf8mb4),
      script_position = script_position + ${LENGTH_DIGITS + 1} + statement_length;
    if opcode = '${Opcode.execute}' or opcode = '${Opcode.executeWithLimit}' or (opcode = '${Opcode.executeIfRows}' and @hooklane_count > 0) then
      if opcode = '${Opcode.executeWithLimit}' then
        set @hooklane_statement = replace(@hooklane_statement, '${LIMIT_PLACEHOLDER}', @hooklane_limit);
      end if;
      prepare hooklane_statement from @hooklane_statement;
      execute hooklane_statement;
    elseif opcode = '${Opcode.cleanup}' then
      set cleanup_text = @hooklane_statement;
    elseif opcode = '${Opcode.isolation}' and is_in_transaction = 0 then
      if @hooklane_statement = 'snapshot' then set transaction isolation level repeatable read;
      else set transaction isolation level read committed;
      end if;
      start transaction;
    elseif opcode = '${Opcode.insertEach}' and @hooklane_count > 0 then
      set claims = @hooklane_claims, row_total = json_length(claims), row_index = 0, @hooklane_count = 0,
        @hooklane_rejected = convert('' using utf8mb4) collate ${COLLATION};
      if statement_length > 0 then
        set candidate_rows = @hooklane_rows, @hooklane_row = convert('[]' using utf8mb4) collate ${COLLATION};
        prepare hooklane_statement from @hooklane_statement;
      end if;
      while row_index < row_total do
        set lock_name = nullif(json_unquote(json_extract(claims, concat('$[', row_index, '][0]'))), 'null'), is_duplicate = 0;
        if lock_name is not null then
          begin
            declare continue handler for 1062 set is_duplicate = 1;
            set claimed_digest = nullif(json_unquote(json_extract(claims, concat('$[', row_index, '][1]'))), 'null');
            do get_lock(lock_name, ${NAMED_LOCK_TIMEOUT_SECONDS});
            if claimed_digest is not null then
              insert into hooklane_unique_keys (digest, row_seq)
                values (unhex(claimed_digest), cast(json_extract(claims, concat('$[', row_index, '][2]')) as signed));
            end if;
            if is_duplicate = 0 and statement_length > 0 then
              set @hooklane_row = concat('[', json_extract(candidate_rows, concat('$[', row_index, ']')), ']') collate utf8mb4_bin;
              execute hooklane_statement;
              if is_duplicate and claimed_digest is not null then
                delete from hooklane_unique_keys where digest = unhex(claimed_digest);
              end if;
            end if;
            do release_lock(lock_name);
            set lock_name = null;
          end;
        end if;
        set row_index = row_index + 1;
        if is_duplicate then
          set @hooklane_rejected = concat(@hooklane_rejected, ',', row_index), @hooklane_count = @hooklane_count + 1;
        end if;
      end while;
    end if;
  end while;

  if is_in_transaction then release savepoint hooklane; else commit and no chain no release; end if;
  set is_started = 0, @hooklane_statement = convert(cleanup_text using utf8mb4);
  prepare hooklane_statement from @hooklane_statement;
  execute hooklane_statement;
  deallocate prepare hooklane_statement;
  do last_insert_id(previous_insert_id);
end`;

/** Ends the names, so that two releases can share a database during a deploy. */
const HASH = createHash("sha256").update(EXECUTE_BODY.replace(/\s+/g, " ")).digest("hex").slice(0, 8);

/** Leaves the result in `@hooklane_result`, for drivers that cannot read the rows of a procedure. */
const EXECUTE_NAME = `hooklane_execute_${HASH}`;
const RUN_NAME = `hooklane_run_${HASH}`;

const RUN_BODY = `begin
  declare result longblob;
  call ${EXECUTE_NAME}(script_base64, data_base64, is_in_transaction);
  set result = @hooklane_result, @hooklane_result = null;
  select result as c0;
end`;

/**
 * A query's steps run on the server, inside one call: a frozen process then keeps no lock, and no commit or rollback of
 * a caller can fall between them. With `sql security invoker`, a script can do only what its sender could do directly.
 */
export const PROCEDURES: readonly { name: string; definition: string }[] = Object.entries({
  [EXECUTE_NAME]: EXECUTE_BODY,
  [RUN_NAME]: RUN_BODY,
}).map(([name, body]) => ({
  name,
  definition: `create procedure if not exists ${name}(${PARAMETERS})\nmodifies sql data sql security invoker\n${body}`,
}));

export const CALL_TEXT = `call ${RUN_NAME}(?, ?, ?)`;
