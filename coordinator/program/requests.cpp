#include "coordinator/program/requests.h"

#include "coordinator/plan/statements.h"
#include "coordinator/program/parameters.h"

namespace convoy::program {

sql::Statements compile_request(const Request& request, const sql::Settings& settings) {
  if (request.repeats == 0) return {};
  auto tokens = sql::tokenize(request.sql.value);
  if (request.import) tokens = Parameters(*request.import->job).bind(tokens);
  sql::Statements statements;
  for (const auto written : sql::split_statements(tokens)) {
    for (auto& statement : sql::parse_statement(written, settings)) {
      plan::bind_without_database(statement);
      statements.push_back(std::move(statement));
    }
  }
  return statements;
}

}  // namespace convoy::program
