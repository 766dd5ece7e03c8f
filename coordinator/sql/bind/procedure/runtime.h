#pragma once

// The PL/pgSQL with which every compiled procedure keeps Teradata's rules for conditions and
// transactions.
//
// PostgreSQL cannot commit inside a block that catches errors, and a catch undoes its whole block.
// So each statement has such a block to itself, and a condition travels as a value: in the variable
// `convoy_raised`, and between procedures in the setting `convoy.call`. Only the outermost
// procedure turns an unhandled one into an error.

#include <string>

#include "common/pg/error.h"

namespace convoy::sql::runtime {

// The statement with which Convoy tells a procedure how it is called. Any other client's call is a
// single transaction.
std::string announce_call(bool is_in_transaction);
// An unhandled condition has this before Teradata's number, in the error's field for a column.
constexpr std::string_view code_prefix = "convoy_code_";
// Cursors are named by one of these, the time and a number.
constexpr std::string_view cursor_prefix = "convoy_cursor_";
constexpr std::string_view result_prefix = "convoy_result_";

// A whole body. `on_success` runs if no condition is left unhandled.
struct Frame {
  std::string declarations;
  std::string start;
  std::string steps;
  std::string cleanup;
  std::string on_success;
};
std::string body_of(const Frame& frame);

// Runs `code` as one statement. An error undoes it and becomes the raised condition, unless
// Teradata would not have had that error: no handler may hide those.
std::string attempt(const std::string& code);
// Ends the statement's transaction, if it has one of its own.
std::string commit();
// Undoes the transaction in which a statement has failed.
std::string roll_back();
// For a raised condition: sets SQLSTATE and the rest, and runs the first of `handlers`, which is a
// row of ELSIF branches. Then it runs `after`, unless the procedure or a block has ended.
std::string dispatch(const std::string& place, const std::string& first,
                     const std::string& handlers, const std::string& after);

// Sets SQLSTATE, SQLCODE and ACTIVITY_COUNT.
std::string succeed(std::string_view count = "0");
std::string note_not_found();
// `message` is SQL.
std::string note_signal(const std::string& sqlstate, const std::string& condition,
                        const std::string& message);
// Fails the statement. Handlers may take the error if it has a number of Teradata's.
std::string fail(const pg::Error::Fields& error);
// Ends the call, whatever handlers it has.
std::string refuse(const std::string& message, const std::string& hint);

// A call of another compiled procedure, which may leave a raised condition.
std::string call(const std::string& name, const std::string& arguments);

// `cursor` is a variable that is NULL while it is closed.
std::string open(const std::string& cursor, std::string_view prefix, size_t number,
                 const std::string& query, const std::string& arguments);
std::string require_open(const std::string& cursor);
std::string close(const std::string& cursor);

// DROP TABLE, DROP VIEW, DELETE FROM or ANALYZE, of the table whose names these SQL values give.
std::string run_on_table(std::string_view verb, const std::string& schema, const std::string& name);

}  // namespace convoy::sql::runtime
