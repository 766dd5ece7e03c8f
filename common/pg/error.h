#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/failure.h"
#include "common/messages/control.h"

namespace convoy::pg {

// An error from the server, or the loss of it (SQLSTATE class 08).
class Error : public Failure {
 public:
  struct Fields {
    std::string sqlstate;
    std::string message;  // With the server's detail.
    std::string hint;
    std::string context;
    std::string column;
    std::string constraint;
    bool raised = false;  // By RAISE in a trigger or function, or by a row security policy.
    int32_t code = 0;     // Teradata's number, where the SQLSTATE does not decide it.
    // The server's C function that has reported it. Unlike the message, it is never translated.
    std::string source_function;
  };
  explicit Error(Fields error_fields);

  // Whether one row's values are to blame, rather than the statement or the server.
  bool refuses_row() const;
  // A logon that has not found the server, or has been refused for where it comes from.
  bool depends_on_client() const {
    return fields.sqlstate == "08001" || fields.sqlstate == "08004" || fields.sqlstate == "28000";
  }
  // Whether the row conflicts with another, under a unique or exclusion constraint.
  bool is_conflict() const;
  FaultKind fault_kind() const;

  Fields fields;
};

// Teradata's error number for a SQLSTATE; 9999 where it has none.
int32_t error_code(std::string_view sqlstate);
// From then on, the message of an Error in this process does not start with Teradata's number. Call
// it before any thread starts.
void hide_error_numbers();
bool are_error_numbers_hidden();
// The argument that has a worker do the same.
constexpr std::string_view hide_error_numbers_option = "--hide-error-numbers";
// Whether an ErrorList, of Teradata numbers and SQLSTATEs, covers the error.
bool is_listed(const Error& error, const std::vector<std::string>& error_list);

}  // namespace convoy::pg
