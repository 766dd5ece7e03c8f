#pragma once

// A one-line load, from what was asked to what is to be done.

#include <map>

#include "coordinator/catalog/catalog.h"
#include "coordinator/frontends/one_line/inputs.h"
#include "coordinator/script/syntax.h"
#include "coordinator/sniff/sniff.h"

namespace convoy::one_line {

enum class Mode : uint8_t { Append, Upsert, Update, Delete, Replace };

// By column. The key of one that holds for all columns is empty.
template <class T>
using ByColumn = std::map<std::string, T>;

struct LoadRequest {
  std::vector<std::string> paths;
  sql::TableName table;
  Mode mode = Mode::Append;
  std::vector<std::string> key;
  bool creates = false;
  bool allows_empty = false;
  bool lists_rejects = false;  // So it goes on though most rows are bad.
  std::optional<uint64_t> max_errors;
  sniff::Declared declared;
  ByColumn<Spelling> date_spellings;
  ByColumn<Spelling> number_spellings;
  ByColumn<bool> are_hundredths;
  ByColumn<int32_t> last_years;
  ByColumn<std::string> types;
  std::map<std::string, std::string> renames;  // From a field to its column.
  std::vector<std::string> ignored_fields;
};

// One reader's files, and where their fields go.
struct Feed {
  sniff::Group group;
  std::vector<std::string> names;              // Of the fields, as the file or --columns has them.
  std::vector<std::optional<size_t>> columns;  // Of each field, among the plan's.
  std::vector<Notation> notations;             // Of each field.
  std::string pattern;                         // If there is one, it names the files.
  std::vector<std::string> other_names;        // Fields that only some of those files have.
};

struct LoadPlan {
  sql::TableName table;
  bool creates = false;
  std::vector<catalog::Column> columns;  // Those that take values.
  std::vector<size_t> filled;            // Those that the files have.
  std::vector<size_t> key;
  // Those whose key some JSON objects lack, where that does not come to the same as NULL.
  std::vector<size_t> optional;
  std::vector<Feed> feeds;
  int64_t records = 0;
  std::string charset;   // Of the job.
  bool is_void = false;  // The files do not even show their layout.
};

// Reads the files through. Throws Failure, which may be OpenQuestions.
LoadPlan plan_load(pg::Connection& session, const LoadRequest& request);

// What was decided, for the console.
std::vector<std::string> describe(const LoadPlan& plan, const LoadRequest& request);
// The same as JSON, for the report.
std::string report_decisions(const LoadPlan& plan, const LoadRequest& request);
// The options with which records of this feed, under its header, are read in the same way again.
std::vector<std::string> reading_options(const LoadPlan& plan, const Feed& feed,
                                         const LoadRequest& request);
// The first rows as they will be read, under the names of their columns.
std::vector<std::vector<std::string>> preview(const LoadPlan& plan, size_t rows);

// With the reader's fields, and all that is needed to read them.
ReaderPlan reader_of(const LoadPlan& plan, const Feed& feed);
std::string create_table_sql(const LoadPlan& plan);
// Its logon comes from the Target variables.
script::Job load_job(const LoadPlan& plan, const LoadRequest& request);
// The same for a user to keep: it reads whatever its wildcards match when it runs. Throws Failure
// if the files that one matches now are laid out differently.
script::Job kept_job(LoadPlan plan, LoadRequest request,
                     const std::vector<Inputs::Argument>& arguments);

}  // namespace convoy::one_line
