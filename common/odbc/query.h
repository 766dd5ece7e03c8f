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

// A query on another database, through unixODBC. Calls block, and throw Failure.
class Query {
 public:
  // Logs on and prepares the query. `connection_string` appears in no message.
  Query(const std::string& connection_string, const std::string& sql);
  Query(const Query&) = delete;
  ~Query();

  std::vector<Column> describe();
  void execute();
  // Moves to the next row, if there is one.
  bool fetch();
  // Call it for each column in order. Bytes come in PostgreSQL's hexadecimal form. False for NULL.
  bool read(size_t column, Buffer& value);

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
  std::vector<Column> columns_;
};

// A value in a connection string.
std::string quote(const std::string& value);
// The value of its PWD or PASSWORD, or nothing.
std::string password_in(std::string_view connection_string);

}  // namespace convoy::odbc
