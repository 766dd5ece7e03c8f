#pragma once

// A job as far as it can be known without a database. A step is bound to the catalog only when it
// is about to run, because earlier steps may make its tables.

#include <chrono>
#include <optional>
#include <set>
#include <variant>

#include "common/clock.h"
#include "common/messages/state.h"
#include "coordinator/plan/changes/dml.h"
#include "coordinator/plan/layout/schema.h"
#include "coordinator/plan/operators/attribute_table.h"
#include "coordinator/plan/values/within.h"
#include "coordinator/script/syntax.h"
#include "coordinator/sql/parse/statement.h"
#include "coordinator/sql/settings.h"

namespace convoy::plan {

struct Notify {
  enum class Level : uint8_t { Off, Low, Medium, High };
  Level level = Level::Off;
  std::string program;  // Empty for the system log.
  std::string text;
};

// How one use of an operator tells of its work.
struct Logger {
  std::string name;
  std::string private_log;
  OperatorType type = OperatorType::Ddl;
  Notify notify;
  bool traces = false;
  std::vector<std::string> logged_sql;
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

  // Which database this is, as it is spelt, without the role or any secret.
  std::string describe_server() const;
  std::string describe_place() const { return working_database + describe_server(); }
  bool is_same_session(const Access& other) const {
    return logon == other.logon && working_database == other.working_database;
  }
};

// Where a statement has failed: at the token that the error names, or else at its start.
script::Location location_of(const Failure& error, const script::Text& text,
                             const sql::Statement& statement);

struct DdlGroup {
  script::Location location;
  std::vector<sql::Statement> statements;
  std::vector<script::Text> texts;   // As the script has them.
  std::vector<size_t> text_numbers;  // Of each statement.
  bool is_malformed = false;         // And the ErrorList forgives that.

  const script::Text& text_of(size_t statement) const {
    return texts.at(text_numbers.at(statement));
  }
  // Past the last statement, it is the commit that has failed.
  script::Location location_of(const Failure& error, size_t statement) const {
    return statement < statements.size()
               ? plan::location_of(error, text_of(statement), statements[statement])
               : location;
  }
};

struct Ddl {
  Logger logger;
  Access access;
  std::vector<std::string> error_list;
  std::vector<DdlGroup> groups;
  sql::Settings settings;
  bool goes_on_after_error = false;  // As the older utilities do.
};

struct Commands {
  Logger logger;
  std::vector<script::Text> lines;
  bool ignores_errors = true;
};

// When a reader scans for files.
struct Vigil {
  std::optional<WallTime> start;
  std::optional<WallTime> stop;
  std::optional<std::chrono::minutes> length;
  Seconds interval{60};
  std::string notice_file;

  // If not, it is a batch scan, which lists its folder once.
  bool is_active() const { return stop || length; }
};

struct Archiving {
  std::string folder;
  std::string set_aside_folder;  // Empty for one beside each file.
  bool is_fatal = true;
  bool skips_duplicates = false;
  uint64_t most_files = unlimited;  // In a pass.
  Vigil vigil;
};

enum class FileOrder : uint8_t { Any, Name, Time };

struct FileInput {
  std::string directory;
  std::string name;
  std::vector<std::string> later_names;  // If FileName is a list.
  std::vector<std::string> labels;       // Of all those names, or empty.
  bool is_list = false;
  bool has_wildcards = false;
  bool is_shell_pattern = false;     // Then [a-z] and \* count too, besides * and ?.
  FileOrder order = FileOrder::Any;  // Of those that one scan finds, Any is by name too.
  uint64_t skip_rows = 0;
  bool skip_in_every_file = false;
  std::string error_file;
  bool is_local = false;  // To each host.
  std::optional<Archiving> archiving;
  StoreOptions store;

  bool is_pattern() const { return has_wildcards || is_shell_pattern; }
  bool skips_once() const { return skip_rows > 0 && !skip_in_every_file; }
};

struct QueryInput {
  Access access;
  script::Text statement;
  sql::Statements selects;
  std::optional<uint32_t> max_sessions;
  uint64_t most_rows = unlimited;
  bool yields_text = false;
};

struct OdbcInput {
  std::string connection_string;  // Holds the password.
  std::string statement;
  bool cuts_text = false;
};

struct Filter {
  FilterPlan plan;        // Without its number of columns.
  script::Schema schema;  // Of the rows that it takes.
  script::Schema output_schema;
};

struct Source {
  Logger logger;
  script::Location location;
  uint32_t instances = 1;
  std::variant<FileInput, QueryInput, OdbcInput> input;
  ReaderPlan reader;  // Without its fields.
  script::Schema schema;
  std::vector<Access> schema_places;      // Where to look for a table or query that is the schema.
  std::vector<script::SelectItem> items;  // Empty for SELECT *.
  std::optional<script::Expression> where;
  uint64_t malformed_limit = 1;
  std::optional<Filter> filter;
  std::string step_name;
  sql::Settings settings;

  // Null unless it is a reader that archives its files.
  const Archiving* archiving() const {
    const auto* files = std::get_if<FileInput>(&input);
    return files != nullptr && files->archiving ? &*files->archiving : nullptr;
  }
};

struct InsertStatement {
  script::Text text;
  sql::Statement insert;
};

// The DML of Load and Inserter.
struct Inserts {
  sql::TableName table;
  std::vector<InsertStatement> statements;  // One for each branch.
  std::optional<sql::TableName> error_table1;
  std::optional<sql::TableName> error_table2;
  ExistingRows existing_rows = ExistingRows::Refuse;
};

struct Pacing {
  std::string command_id;
  uint64_t rate = unlimited;
  uint64_t periodicity = 4;
  uint64_t pack = 20;
};

struct TableOutput {
  Access access;
  std::variant<Inserts, Dml> dml;
  bool uses_column_formats = true;
  std::optional<sql::TableName> log_table;
  std::optional<sql::TableName> work_table;
  bool keeps_error_tables = false;
  bool keeps_log_table = false;
  bool keeps_work_table = false;
  bool pauses = false;
  Limits limits{1};
  uint64_t error_percent = 0;
  uint32_t min_sessions = 1;
  std::optional<uint32_t> max_sessions;
  Pacing pacing;  // Of a Stream.
  sql::Settings settings;

  // The tables as the script names them.
  std::string describe() const;
};

// What a Schema Mapper shows.
struct Mapping {
  enum class Dump : uint8_t { None, Bytes, BytesAndText };
  uint64_t first_record = 1;
  uint64_t records = 1;
  bool shows_values = true;
  Dump field_dump = Dump::None;
  Dump record_dump = Dump::None;
};

struct FileOutput {
  WriterPlan writer;                  // Without its fields or its staging folder.
  std::optional<Mapping> mapping;     // The file is then only on its way to the log.
  std::optional<StoreOptions> store;  // Or to object storage or a module.
  std::string load_script;            // Where to write one, if anywhere.
};

struct Target {
  Logger logger;
  script::Location location;
  uint32_t instances = 1;
  script::Schema schema;
  std::vector<std::optional<script::Expression>> conditions;  // Of its branches; none for ELSE.
  std::variant<TableOutput, FileOutput> output;

  // Its tables or its file.
  std::string describe() const;
};

// A data step. Without sources it only applies the rows of paused jobs.
struct Transfer {
  std::vector<Source> sources;
  std::vector<Target> targets;
  std::vector<script::Schema> schemas;  // All of the job's, which declare the derived columns.
  GeneratedTypes types;

  // Whether a reader's files are local to each host.
  bool has_local_files() const;
  bool archives() const { return std::ranges::any_of(sources, &Source::archiving); }
};

// The part whose fingerprint is that of `Access::describe_place`.
constexpr std::string_view place_part = "the TdpId or WorkingDatabase";

struct Step {
  std::string name;
  std::variant<Ddl, Commands, Transfer> work;
  std::vector<Fingerprint> fingerprints;
  std::vector<std::string> notes;  // Whole console lines.
  std::vector<std::string> secrets;
  // The databases, tables and such that it works on, as far as they tell one job of a script from
  // another.
  std::set<std::string> identity;
  std::vector<std::string> dialect_notes;  // Whole console lines too.
  std::vector<std::string> output_texts;   // Of the fingerprints that have a file's absolute path.

  // Consumers first.
  std::vector<const Logger*> loggers() const;
  // Of its DDL operator or its first table, if it has either.
  const Access* access() const;
};

struct JobPlan {
  std::vector<Step> steps;
  std::optional<std::chrono::seconds> checkpoint_interval;
  ExitCode reject_exit_code = ExitCode::Warning;

  bool has_active_scan() const;
  bool has_local_files() const;
};

}  // namespace convoy::plan
