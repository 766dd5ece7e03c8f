#include "coordinator/run/bteq/activity.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace convoy::run {
namespace {

std::string counted(int64_t count, std::string_view noun) {
  if (count == 1) return fmt::format("One {}", noun);
  return fmt::format("{} {}s", count == 0 ? "No" : std::to_string(count), noun);
}

std::string object_of(sql::Span written) {
  if (written[0].is_any({"CT", "CV", "CM"})) {
    return written[0].is("CT") ? "Table" : written[0].is("CV") ? "View" : "Macro";
  }
  const auto word = std::ranges::find_if(written, [](const sql::Token& token) {
    return token.is_any({"TABLE", "VIEW", "MACRO", "INDEX", "PROCEDURE", "FUNCTION", "DATABASE",
                         "USER", "ROLE", "TRIGGER"});
  });
  return word == written.end() ? "Object"
                               : upper(word->text.substr(0, 1)) + lower(word->text.substr(1));
}

}  // namespace

std::string_view change_made_by(const sql::Statement& statement) {
  using Kind = sql::Change::Kind;
  if (const auto* change = statement.as<sql::Change>()) {
    return change->kind == Kind::Insert   ? "INSERT"
           : change->kind == Kind::Update ? "UPDATE"
                                          : "DELETE";
  }
  if (statement.as<sql::Merge>() != nullptr) return "MERGE";
  for (const std::string_view verb : {"INSERT", "UPDATE", "DELETE", "MERGE"}) {
    if (statement.kind == sql::Statement::Kind::Postgres && statement.tokens[0].is(verb)) {
      return verb;
    }
  }
  return {};
}

std::string activity_of(sql::Span written, std::string_view verb, int64_t rows) {
  static const std::map<std::string_view, std::string_view> changes{
      {"INSERT", "Insert completed. {} added."},    {"UPDATE", "Update completed. {} changed."},
      {"DELETE", "Delete completed. {} removed."},  {"MERGE", "Merge completed. {} affected."},
      {"COLLECT", "Update completed. {} changed."}, {"HELP", "Help information returned. {}."}};
  static const std::map<std::string_view, std::string_view> definitions{
      {"CREATE", "created"}, {"CT", "created"},       {"CV", "created"},     {"CM", "created"},
      {"DROP", "dropped"},   {"REPLACE", "replaced"}, {"ALTER", "modified"}, {"RENAME", "renamed"}};
  static const std::map<std::string_view, std::string_view> others{
      {"BT", "Begin transaction accepted."},
      {"BEGIN", "Begin transaction accepted."},
      {"ET", "End transaction accepted."},
      {"END", "End transaction accepted."},
      {"COMMIT", "COMMIT done."},
      {"ROLLBACK", "ROLLBACK done."},
      {"ABORT", "ROLLBACK done."},
      {"DATABASE", "New default database accepted."},
      {"CALL", "Procedure has been executed."},
      {"SHOW", "Text of DDL statement returned."},
      {"GRANT", "Grant accepted."},
      {"REVOKE", "Revoke accepted."},
      {"COMMENT", "Comment has been set."},
      {"SET", "Set SESSION accepted."}};
  const auto word = upper(verb.empty() ? written[0].text : verb);
  if (changes.contains(word)) {
    return fmt::format(fmt::runtime(changes.at(word)), counted(rows, "row"));
  }
  if (definitions.contains(word)) {
    return fmt::format("{} has been {}.", object_of(written), definitions.at(word));
  }
  return std::string(others.contains(word) ? others.at(word) : "Request completed.");
}

std::string activity_of_query(int64_t rows, size_t columns) {
  if (rows == 0) return "Query completed. No rows found.";
  return fmt::format("Query completed. {} found. {} returned.", counted(rows, "row"),
                     counted(static_cast<int64_t>(columns), "column"));
}

}  // namespace convoy::run
