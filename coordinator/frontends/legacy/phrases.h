#pragma once

// The parts of commands that several utilities share. Each takes what it reads.

#include <array>

#include "coordinator/frontends/legacy/task.h"

namespace convoy::legacy {

// Replaces any earlier value.
void set(script::Reference& user, std::string_view attribute, std::string value,
         const Statement& where);

// The TdpId, the user and the password. Any may be empty.
std::array<std::string, 3> read_logon_parts(Statement& statement);
script::ColumnType read_type(Statement& statement);
// A condition or a value, up to one of `ends`.
script::Expression read_expression(Statement& statement,
                                   std::initializer_list<std::string_view> ends);
// `name (type)` or `name (type, NULLIF = value)`, as in DEFINE and USING.
Field read_defined_field(Statement& statement);
// What follows VARTEXT.
void read_vartext(Statement& statement, Input& input);
// FASTLOAD, BINARY, TEXT or UNFORMAT, as a job script names it.
std::string read_format(Statement& statement);
// The numbers of the first record and the last, from 1.
void set_records(uint64_t first, std::optional<uint64_t> last, const Statement& statement,
                 Input& input);
// What follows AXSMOD.
void read_module(Statement& statement, script::Reference& user);
// What follows OS or REMARK, as it is written but for a last semicolon.
std::string read_command_line(Statement& statement);

// SESSIONS, TENACITY, SLEEP or DATAENCRYPTION, if one comes next.
bool accept_session_option(Statement& statement, script::Reference& attributes);
// The text of a SET QUERY_BAND, if that comes next.
std::optional<std::string> accept_query_band(Statement& statement);

bool is_at_dml(Statement& statement);
bool is_at_query(Statement& statement);
// Whether it starts as any SQL does. What does not may be a password, and is never shown.
bool is_at_sql(Statement& statement);
// An INSERT, UPDATE or the like. The table of `INSERT INTO t.*` goes to `wildcard_table`.
script::Statement read_dml(Statement& statement, script::Text* wildcard_table = nullptr);
// A statement that is to run as it is. It must parse.
script::Text read_sql(Statement& statement);
script::Text with_semicolon(script::Text sql);

}  // namespace convoy::legacy
