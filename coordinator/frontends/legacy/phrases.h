#pragma once

// The parts of commands that several utilities share. Each takes what it reads.

#include "coordinator/frontends/legacy/task.h"

namespace convoy::legacy {

// As a schema has it.
std::string read_type(Statement& statement);
// Up to one of `ends`.
Condition read_condition(Statement& statement, std::initializer_list<std::string_view> ends);
// `name (type)` or `name (type, NULLIF = value)`, as in DEFINE and USING.
Field read_defined_field(Statement& statement);
// What follows VARTEXT.
void read_vartext(Statement& statement, Input& input);
// FASTLOAD, BINARY, TEXT or UNFORMAT, as a job script names it.
std::string read_format(Statement& statement);
// The numbers of the first record and the last, from 1.
void set_records(uint64_t first, std::optional<uint64_t> last, const Statement& statement,
                 Input& input);

// SESSIONS, TENACITY, SLEEP or DATAENCRYPTION, if one comes next.
bool accept_session_option(Statement& statement, Attributes& attributes);
// An INSERT, UPDATE or the like, as a job script has it. The table of `INSERT INTO t.*` goes to
// `wildcard_table`.
std::string read_dml(Statement& statement, std::string* wildcard_table = nullptr);
bool is_at_dml(Statement& statement);

// Replaces any earlier value.
void set(Attributes& attributes, const std::string& name, std::string value);

}  // namespace convoy::legacy
