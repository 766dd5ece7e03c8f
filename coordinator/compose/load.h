#pragma once

// A one-line load, from what was asked to what is to be done.

#include <map>

#include "coordinator/survey/survey.h"

namespace convoy::compose {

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
  survey::Declared declared;
  ByColumn<Spelling> date_spellings;
  ByColumn<Spelling> number_spellings;
  ByColumn<std::string> types;
};

// One reader's files, and where their fields go.
struct Feed {
  survey::Group group;
  std::vector<std::string> names;              // Of the fields, as the file or --columns has them.
  std::vector<std::optional<size_t>> columns;  // Of each field, among the plan's.
  std::vector<Spelling> spellings;             // Of each field.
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
  bool is_void = false;  // The files do not even show their layout.
};

// Reads the files through. Throws Failure, which may be an OpenQuestion.
LoadPlan plan_load(pg::Connection& session, const LoadRequest& request);

// What was decided, for the console.
std::vector<std::string> describe(const LoadPlan& plan, const LoadRequest& request);
// The options with which records of this feed, under its header, are read in the same way again.
std::vector<std::string> reading_options(const LoadPlan& plan, const Feed& feed,
                                         const survey::Declared& declared);
// The first rows as they will be read, under the names of their columns.
std::vector<std::vector<std::string>> preview(const LoadPlan& plan, size_t rows);

// With the reader's fields, and all that is needed to read them.
ReaderPlan reader_of(const LoadPlan& plan, const Feed& feed);
std::string create_table_sql(const LoadPlan& plan);
// Its logon comes from the Target variables.
std::string load_script(const LoadPlan& plan, const LoadRequest& request);

}  // namespace convoy::compose
