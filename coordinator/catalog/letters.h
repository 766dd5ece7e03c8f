#pragma once

#include <map>

#include "common/messages/plan.h"
#include "common/pg/connection.h"

namespace convoy::catalog {

// How a database treats letters, which its locale and its version decide. It is asked only for what
// an expression uses. Both arguments must outlive it.
class Letters {
 public:
  Letters(pg::Connection& session, LetterCases& cases) : session_(&session), cases_(&cases) {}

  // Adds to the cases what a worker needs for this expression. False if the worker could still get
  // another result than the server.
  bool provide_for(const Expression& expression);

 private:
  bool has(Operation operation);
  bool read_case(const std::string& function, LetterCase& letter_case);

  pg::Connection* session_;
  LetterCases* cases_;
  std::map<Operation, bool> answers_;
};

}  // namespace convoy::catalog
