#pragma once

// Pieces of the job scripts that Convoy writes itself. Whatever a user gave goes in as a string.

#include <string>
#include <vector>

#include "common/messages/layout.h"
#include "coordinator/sql/parse/token.h"

namespace convoy::compose {

// 'text'.
std::string string_of(std::string_view text);
// ['a', 'b'].
std::string list_of(const std::vector<std::string>& texts);
// As SQL would have it, or else just as it is typed.
sql::TableName table_named(const std::string& text);
// For SQL, with every part quoted.
std::string sql_name(const sql::TableName& table);

// $LOAD ATTR (...).
class OperatorText {
 public:
  explicit OperatorText(std::string name) : name_(std::move(name)) {}

  void set(std::string_view attribute, std::string_view text) {
    set_raw(attribute, string_of(text));
  }
  void set_list(std::string_view attribute, const std::vector<std::string>& texts);
  void set_count(std::string_view attribute, uint64_t count) {
    set_raw(attribute, std::to_string(count));
  }
  void set_variable(std::string_view attribute, const std::string& variable) {
    set_raw(attribute, '@' + variable);
  }
  void set_dialect(const Dialect& dialect);
  // "OPERATOR (...)".
  std::string str() const;

 private:
  void set_raw(std::string_view attribute, const std::string& value);

  std::string name_;
  std::vector<std::string> attributes_;
};

// The whole script. `charset` is empty for UTF-8.
// Starts the body of a one-line command's job, whose SQL is PostgreSQL's.
constexpr std::string_view postgres_dialect = "  SET SQLDialect = 'PostgreSQL';\n\n";

std::string job_text(std::string_view name, const std::string& charset, const std::string& body);
std::string step_text(std::string_view name, const std::vector<std::string>& lines);

}  // namespace convoy::compose
