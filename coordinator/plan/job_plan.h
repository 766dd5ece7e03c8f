#pragma once

// A job as far as it can be known without a database. A step is bound to the catalog only when it
// is about to run, because earlier steps may make its tables.

#include <chrono>
#include <optional>
#include <set>
#include <variant>

#include "common/messages/state.h"
#include "coordinator/script/syntax.h"
#include "coordinator/sql/insert.h"
#include "coordinator/sql/statement.h"

namespace convoy::plan {

// How an operator's lines are labelled.
struct Speaker {
  std::string name;
  std::string private_log;
};

struct Tenacity {
  std::chrono::seconds limit{};
  std::chrono::seconds longest_pause{};
  bool covers_unreachable = false;
};

struct Access {
  Logon logon;  // What the script gives; libpq's environment fills the rest.
  std::string working_database;
  Tenacity tenacity;

  // Which database this is, without the role or any secret.
  std::string describe_place() const;
};

struct DdlGroup {
  script::Location location;
  std::vector<sql::Statement> statements;
  std::vector<script::Location> locations;  // Of each statement.
  bool is_malformed = false;                // And the ErrorList forgives that.
};

struct Ddl {
  Speaker speaker;
  Access access;
  std::vector<std::string> error_list;
  std::vector<DdlGroup> groups;
};

struct Input {
  std::string directory;
  std::string name;
  bool is_list = false;
  bool has_wildcards = false;
  bool oldest_first = false;
  uint64_t skip_rows = 0;
  bool skip_in_every_file = false;
  std::string error_file;
};

// A name that the INSERT may use, and the field of the schema that it stands for.
struct Selected {
  script::Text name;
  script::Text field;
};

struct Source {
  Speaker speaker;
  uint32_t instances = 1;
  Input input;
  ReaderPlan reader;  // Without fields if the catalog must supply them.
  script::Schema schema;
  std::vector<Selected> selected;  // Empty for SELECT *.
};

struct Load {
  Speaker speaker;
  bool is_inserter = false;
  uint32_t instances = 1;
  Access access;
  std::optional<Source> source;  // Empty for a step that only applies paused rows.

  sql::TableName table;
  script::Text statement;
  sql::Insert insert;  // Without values if they are to be generated.
  bool uses_column_formats = true;

  std::optional<sql::TableName> log_table;
  std::optional<sql::TableName> error_table1;
  std::optional<sql::TableName> error_table2;
  bool keeps_error_tables = false;
  bool pauses = false;
  Limits limits;
  uint32_t min_sessions = 1;
  std::optional<uint32_t> max_sessions;
};

struct Step {
  std::string name;
  std::variant<Ddl, Load> work;
  std::vector<Fingerprint> fingerprints;
  std::vector<std::string> notes;  // Whole console lines.
  std::vector<std::string> secrets;
  // The tables and such that it works on, as far as they tell one job of a script from another.
  std::set<std::string> targets;

  const Access& access() const {
    return std::visit([](const auto& any) -> const Access& { return any.access; }, work);
  }
};

struct JobPlan {
  std::vector<Step> steps;
  std::optional<std::chrono::seconds> checkpoint_interval;
  ExitCode reject_exit_code = ExitCode::Warning;
};

// Runs `work`, and turns an sql::Error into a Failure that points into the script.
template <class Work>
auto within(const script::Text& sql, Work work, ExitCode code = ExitCode::Usage) {
  try {
    return work();
  } catch (const sql::Error& error) {
    throw script::error_at(sql.location(error.byte_offset), error.what(), error.hint, code);
  }
}

}  // namespace convoy::plan
