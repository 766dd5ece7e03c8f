#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/buffer.h"
#include "common/failure.h"
#include "common/messages/value_type.h"

namespace convoy::odbc {

class Error : public Failure {
 public:
  using Failure::Failure;

  bool is_transient = false;  // The session was lost, or chosen to end a deadlock.
};

struct Column {
  std::string name;
  ValueType type;
};

class Driver;
struct Description;

// A query on another database, through unixODBC. Calls block, and throw Failure.
class Query {
 public:
  // Logs on. `connection_string` appears in no message.
  Query(const std::string& connection_string, const std::string& sql);
  Query(const Query&) = delete;
  ~Query();

  // The columns of the first statement, which is not run. Call it before `execute`, if at all.
  std::vector<Column> describe();
  // Returns the number of columns.
  size_t execute();
  // Moves to the next row, if there is one.
  bool fetch();
  // Appends the values of that row, as common/batch/typed_row.h has them.
  void read_row(Buffer& out);

 private:
  struct Handles;
  enum class Statement { AsWritten, Rewritten };
  enum class Form { Text, Bytes, Integer, Float, Rewritten };
  struct Fetched {
    ValueType type;
    Form form;
  };

  bool read(size_t column, Buffer& out);
  void run_next_statement();
  bool next_result();
  void choose_forms(const std::vector<Description>& columns, Statement statement);

  std::unique_ptr<Handles> handles_;
  const Driver* driver_ = nullptr;
  std::vector<std::string> statements_;
  size_t statements_run_ = 0;
  std::vector<Fetched> fetched_;  // For each column of the present result.
  Buffer value_;
};

// A value in a connection string.
std::string quote(const std::string& value);
// The value of its PWD or PASSWORD, or nothing.
std::string password_in(std::string_view connection_string);

}  // namespace convoy::odbc
