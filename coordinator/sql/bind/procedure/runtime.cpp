#include "coordinator/sql/bind/procedure/runtime.h"

#include <fmt/core.h>

#include <array>

#include "common/pg/quote.h"

namespace convoy::sql::runtime {
namespace {

using pg::quote_literal;

// The server's errors that mean the same in Teradata. Text that is too long is not among them,
// since Teradata would have cut it; nor is a missing function or privilege.
constexpr auto shared_errors = std::to_array<std::string_view>(
    {"42P01", "3F000", "42P07", "42703", "42701", "23505", "23P01", "23502", "23503", "23514",
     "22003", "22012", "22P02", "22007", "22008", "40P01"});

// Teradata makes the SQLSTATE of any other error from its number.
std::string sqlstate_of(int32_t code) {
  switch (code) {
    case 2616: return "22003";
    case 2618: return "22012";
    case 2631: return "40001";
    case 2665: return "22007";
    case 2679: return "22021";
    case 2801:
    case 2802: return "23505";
    case 3604: return "23502";
    case 3669:
    case 7627: return "21000";
    case 3802:
    case 3807: return "42000";
    case 3803:
    case 3804: return "52010";
    case 3810: return "52003";
    case 7601: return "20000";
    case 7610: return "24502";
    case 7631: return "24501";
    default: return fmt::format("T{}", code);
  }
}

std::string known_errors() {
  std::vector<std::string> entries;
  const auto add = [&](std::string_view sqlstate, int32_t code) {
    entries.push_back(fmt::format(R"("{}": "{} {}")", sqlstate, sqlstate_of(code), code));
  };
  for (const auto sqlstate : shared_errors) add(sqlstate, pg::error_code(sqlstate));
  add("21000", 3669);
  add("34000", 7631);
  return '{' + join(entries) + '}';
}

// A condition is an array: Teradata's SQLSTATE and number, the message, PostgreSQL's SQLSTATE, the
// name of a declared condition, and the place where it was raised.
std::string note(const std::string& sqlstate, int32_t code, const std::string& message,
                 const std::string& server_sqlstate, const std::string& condition = {}) {
  return fmt::format("convoy_raised := ARRAY['{}', '{}', {}, '{}', {}];\n", sqlstate, code, message,
                     server_sqlstate, quote_literal(condition));
}

std::string raise(const pg::Error::Fields& error) {
  return fmt::format("RAISE USING ERRCODE = '{}', MESSAGE = {}, HINT = {};\n", error.sqlstate,
                     quote_literal(error.message), quote_literal(error.hint));
}

}  // namespace

// The setting holds the kind of call, how deep it is nested, and how many BTs are open.
std::string announce_call(bool is_in_transaction) {
  return fmt::format("SELECT set_config('convoy.call', '{{{},0,0}}', false)",
                     is_in_transaction ? "transaction" : "alone");
}

std::string body_of(const Frame& frame) {
  return fmt::format(R"(#variable_conflict use_column
DECLARE
convoy_call text[] := COALESCE(NULLIF(current_setting('convoy.call', true), ''), '{{client,0,0}}');
convoy_mode text := convoy_call[1];
convoy_level integer := convoy_call[2];
convoy_depth integer := convoy_call[3];
convoy_known CONSTANT jsonb := '{0}';
convoy_state character(5) := '00000';
convoy_code smallint := 0;
convoy_count numeric(18,0) := 0;
convoy_raised text[];
convoy_last text[];
convoy_is_fatal boolean := false;
convoy_handler integer := 0;
convoy_rows bigint;
convoy_test boolean;
convoy_now timestamptz;
convoy_text text;
convoy_rest text;
convoy_parts text[];
convoy_table regclass;
convoy_cursor refcursor;
{1}BEGIN
PERFORM set_config('convoy.call', '', false);
{2}<<convoy_body>> BEGIN
{3}END;
{4}IF convoy_raised IS NULL THEN
{5}ELSIF convoy_level = 0 OR convoy_is_fatal THEN
RAISE USING ERRCODE = convoy_raised[4], COLUMN = '{6}' || convoy_raised[2],
MESSAGE = concat(convoy_raised[6], ': ', convoy_raised[3]),
HINT = CASE WHEN convoy_is_fatal THEN 'inside the transaction of its caller, a procedure ends at its first failure and runs no handler' ELSE '' END;
END IF;
IF convoy_level > 0 THEN
PERFORM set_config('convoy.call', CAST(CAST(convoy_depth AS text) || convoy_raised AS text), false);
ELSIF convoy_depth > 0 THEN
{7}END IF;
END)",
                     known_errors(), frame.declarations, frame.start, frame.steps, frame.cleanup,
                     frame.on_success, code_prefix,
                     refuse("The procedure has ended between BT and ET.",
                            "end the transaction in the procedure that begins it"));
}

// Teradata would cut the fraction from text that becomes an integer, and raise nothing. The
// server's message ends with that text, in every language.
std::string attempt(const std::string& code) {
  return fmt::format(
      R"(BEGIN
{}{}EXCEPTION WHEN OTHERS THEN
IF convoy_raised IS NULL THEN
IF NOT convoy_known ? SQLSTATE OR SQLSTATE = '22P02' AND SQLERRM ~* '[^\w.]\d*[.]\d+(e[-+]?\d+)?\W*$' THEN RAISE; END IF;
convoy_raised := string_to_array(convoy_known ->> SQLSTATE, ' ') || ARRAY[SQLERRM, SQLSTATE, ''];
END IF;
END;
)",
      code.find("convoy_now") == std::string::npos ? "" : "convoy_now := clock_timestamp();\n",
      code);
}

std::string commit() {
  return "IF convoy_mode = 'alone' AND convoy_depth = 0 THEN COMMIT; END IF;\n";
}

// A procedure cannot undo its caller's transaction and go on, as Teradata's handler would.
std::string roll_back() {
  return R"(IF convoy_state <> '02000' AND (convoy_depth > 0 OR convoy_mode = 'transaction') THEN
convoy_is_fatal := convoy_mode <> 'alone';
EXIT convoy_body WHEN convoy_is_fatal;
ROLLBACK;
convoy_depth := 0;
END IF;
)";
}

std::string dispatch(const std::string& place, const std::string& first,
                     const std::string& handlers, const std::string& after) {
  return fmt::format(R"(IF convoy_raised IS NOT NULL THEN
convoy_raised[6] := COALESCE(convoy_raised[6], {});
convoy_last := convoy_raised; convoy_state := convoy_raised[1]; convoy_code := convoy_raised[2]; convoy_count := 0;
{}IF false THEN
{}ELSIF left(convoy_state, 2) IN ('01', '02') THEN convoy_raised := NULL;
ELSE EXIT convoy_body;
END IF;
{}END IF;
)",
                     quote_literal(place), first, handlers, after);
}

std::string succeed(std::string_view count) {
  return fmt::format("convoy_state := '00000'; convoy_code := 0; convoy_count := {};\n", count);
}

std::string note_not_found() { return note("02000", 7632, "'No data.'", "P0002"); }

std::string note_signal(const std::string& sqlstate, const std::string& condition,
                        const std::string& message) {
  // Clients take these classes for the loss of the server.
  const bool is_misleading = is_one_of(sqlstate.substr(0, 2), {"08", "57"});
  return note(sqlstate, 7603, message, is_misleading ? "P0001" : sqlstate, condition);
}

std::string fail(const pg::Error::Fields& error) {
  if (error.code == 0 || error.code == pg::error_code(error.sqlstate)) return raise(error);
  return note(sqlstate_of(error.code), error.code, quote_literal(error.message), error.sqlstate) +
         raise(error);
}

std::string refuse(const std::string& message, const std::string& hint) {
  return raise({"0A000", message, hint});
}

std::string call(const std::string& name, const std::string& arguments) {
  return fmt::format(
      R"(PERFORM set_config('convoy.call', format('{{%s,%s,%s}}', convoy_mode, convoy_level + 1, convoy_depth), false);
CALL {}({});
convoy_call := current_setting('convoy.call');
PERFORM set_config('convoy.call', '', false);
convoy_depth := convoy_call[1];
convoy_raised := NULLIF(convoy_call[2:], '{{}}');
)",
      name, arguments);
}

// As in Teradata, OPEN reads all the rows. They outlast commits, and later changes do not show.
std::string open(const std::string& cursor, std::string_view prefix, size_t number,
                 const std::string& query, const std::string& arguments) {
  return fmt::format(
      R"(IF {0} IS NOT NULL THEN
{1}END IF;
convoy_cursor := concat('{2}', to_char(clock_timestamp() AT TIME ZONE 'UTC', 'YYYYMMDDHH24MISSUS'), '_{3}');
EXECUTE concat('DECLARE ', convoy_cursor, ' SCROLL CURSOR WITH HOLD FOR ', {4}){5};
MOVE FORWARD ALL FROM convoy_cursor;
GET DIAGNOSTICS convoy_rows = ROW_COUNT;
MOVE ABSOLUTE 0 FROM convoy_cursor;
{0} := convoy_cursor;
)",
      cursor, fail({.sqlstate = "24000", .message = "The cursor is already open.", .code = 7610}),
      prefix, number, quote_literal(query), arguments.empty() ? "" : " USING " + arguments);
}

std::string require_open(const std::string& cursor) {
  return fmt::format(
      "IF {} IS NULL THEN\n{}END IF;\n", cursor,
      fail({.sqlstate = "24000", .message = "The cursor is not open.", .code = 7631}));
}

// A rollback may have closed it already.
std::string close(const std::string& cursor) {
  return fmt::format(R"(IF {0} IS NOT NULL THEN
IF EXISTS (SELECT FROM pg_cursors AS c WHERE c.name = CAST({0} AS text)) THEN CLOSE {0}; END IF;
{0} := NULL;
END IF;
)",
                     cursor);
}

// A global temporary table has its rows in the session's instance, whose name holds its oid.
std::string run_on_table(std::string_view verb, const std::string& schema,
                         const std::string& name) {
  const bool is_view = verb == "DROP VIEW";
  const auto kind_check = fmt::format(
      "IF (SELECT c.relkind {} 'v' FROM pg_class AS c WHERE c.oid = convoy_table) THEN\n{}END "
      "IF;\n",
      is_view ? "<>" : "=",
      fail({.sqlstate = "42809",
            .message = is_view ? "The object is not a view." : "The object is not a table.",
            .code = is_view ? 3854 : 3853}));
  const auto instance = verb.starts_with("DROP") ? kind_check : R"(convoy_table := COALESCE((
SELECT c.oid FROM pg_class AS c WHERE c.relnamespace = pg_my_temp_schema() AND c.relkind = 'r'
AND starts_with(c.relname, concat('convoy_temp_', CAST(convoy_table AS oid), '_'))), convoy_table);
)";
  return fmt::format(R"(convoy_table := (
SELECT c.oid FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
WHERE lower(c.relname) = lower({1}) AND COALESCE(lower(n.nspname) = lower({0}), n.nspname = ANY (current_schemas(true)))
ORDER BY array_position(current_schemas(true), n.nspname), c.relname = {1} DESC LIMIT 1);
IF convoy_table IS NULL THEN
RAISE USING ERRCODE = '42P01', MESSAGE = format('Object %L does not exist.', concat_ws('.', {0}, {1}));
END IF;
{2}EXECUTE concat('{3} ', convoy_table);
GET DIAGNOSTICS convoy_rows = ROW_COUNT;
)",
                     schema, name, instance, verb);
}

}  // namespace convoy::sql::runtime
