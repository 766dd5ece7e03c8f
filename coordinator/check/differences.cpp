#include "coordinator/check/differences.h"

#include <algorithm>

#include "coordinator/sql/postgres_parser.h"

namespace convoy::check {
namespace {

using sql::Node;

constexpr std::string_view by_collation =
    "text compares by the column's collation; Teradata usually ignores case and trailing blanks";

bool has_word(sql::Span nodes, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(nodes, [&](const Node& node) {
    return node.is_any(words) || has_word(node.children, words);
  });
}

bool is_wordy(const Node& node) {
  const auto text = node.string_value();
  return (text && (std::ranges::any_of(*text, is_letter) || text->ends_with(' '))) ||
         (node.is_parentheses() && !node.children.empty() && is_wordy(node.children[0]));
}

bool compares(const Node& node) {
  return node.is_any({"LIKE", "IN", "BETWEEN", "EQ", "NE"}) ||
         (node.kind == Node::Kind::Symbol && node.text.find_first_of("=<>") != std::string::npos);
}

class Search {
 public:
  Search(const script::Text& sql, std::vector<Difference>& found) : sql_(&sql), found_(&found) {}

  void statement(sql::Span nodes) {
    if (nodes.empty()) return;
    is_postgres_ = sql::count_statements(sql::print(nodes)).has_value();
    const bool creates_table =
        nodes[0].is("CT") || (nodes[0].is("CREATE") &&
                              has_word(nodes.first(std::min<size_t>(nodes.size(), 4)), {"TABLE"}));
    if (creates_table && !has_word(nodes, {"SET", "MULTISET", "PRIMARY", "AS", "UNIQUE"})) {
      add(nodes[0],
          "the table keeps identical rows; on Teradata it would be SET, with its first column as "
          "the primary index");
    }
    if (creates_table && has_word(nodes, {"UNIQUE"}) &&
        has_word(nodes, {"CHAR", "VARCHAR", "CHARACTER"})) {
      add(nodes[0],
          "in a unique key, text that differs only in case is not the same, and NULLs never "
          "collide");
    }
    scan(nodes, false);
  }

 private:
  void add(const Node& node, std::string_view text) {
    found_->push_back({sql_->location(node.byte_offset).describe(), std::string(text)});
  }

  void scan(sql::Span nodes, bool in_condition) {
    for (size_t i = 0; i < nodes.size(); ++i) {
      const auto& node = nodes[i];
      const auto next = [&](std::string_view word) {
        return i + 1 < nodes.size() && nodes[i + 1].is(word);
      };
      if (node.is_any({"WHERE", "ON", "WHEN", "HAVING", "QUALIFY", "CHECK"})) in_condition = true;
      if (node.is_any({"SET", "THEN", "SELECT", "SEL", "VALUES"})) in_condition = false;
      if (in_condition && compares(node) && i > 0 && i + 1 < nodes.size() &&
          (is_wordy(nodes[i + 1]) || is_wordy(nodes[i - 1]) || node.is("LIKE"))) {
        add(node, by_collation);
      } else if (node.is_any({"JOIN", "DISTINCT"}) || (node.is("GROUP") && next("BY")) ||
                 (node.is("WHERE") && sql::has_fields(nodes.subspan(i)))) {
        add(node, std::string("if these columns are text: ").append(by_collation));
      } else if (node.is("NOT") && (next("CASESPECIFIC") || next("CS")) && !in_condition) {
        add(node, "NOT CASESPECIFIC has no effect: 'a' and 'A' are different");
      } else if (node.is("LOGGING") && has_word(nodes.subspan(i), {"ERRORS"})) {
        add(node, "LOGGING ERRORS is dropped, so a bad row fails the statement");
      } else if (node.is("ORDER") && next("BY")) {
        add(node,
            is_postgres_
                ? "text sorts by its collation, and NULL sorts last; on Teradata it sorts first"
                : "text sorts by its collation");
      } else if (is_postgres_) {
        scan_shared_form(nodes, i);
      }
      scan(node.children, in_condition);
    }
  }

  // The statement is valid in PostgreSQL as it stands, and so keeps PostgreSQL's meaning.
  void scan_shared_form(sql::Span nodes, size_t i) {
    const auto& node = nodes[i];
    const auto arguments = i + 1 < nodes.size() && nodes[i + 1].is_parentheses()
                               ? sql::Span(nodes[i + 1].children)
                               : sql::Span();
    if (node.is("REAL")) {
      add(node, "REAL has 4 bytes here, and 8 on Teradata");
    } else if (node.is("CAST") && !arguments.empty() &&
               arguments.back().is_any({"INTEGER", "INT", "SMALLINT", "BIGINT"})) {
      add(node, "this cast rounds a fraction, which Teradata cuts off");
    } else if (node.is_any({"GREATEST", "LEAST", "CONCAT"}) && !arguments.empty()) {
      add(node, "this passes over NULL, where Teradata gives NULL");
    } else if (node.is("REGEXP_REPLACE") && sql::split(arguments).size() == 3) {
      add(node, "this replaces the first match, and Teradata every match");
    } else if (node.is("OVER") && has_word(arguments, {"ORDER"}) &&
               !has_word(arguments, {"ROWS", "RANGE"}) && i >= 2 &&
               nodes[i - 2].is_any({"SUM", "AVG", "MIN", "MAX", "COUNT"})) {
      add(node, "this is a running figure; on Teradata it covers the whole partition");
    } else if (node.is("||")) {
      add(node, "a CHAR beside || loses its padding, which Teradata keeps");
    }
  }

  const script::Text* sql_;
  std::vector<Difference>* found_;
  bool is_postgres_ = false;
};

}  // namespace

std::vector<Difference> differences_in(const script::Text& sql) {
  std::vector<Difference> found;
  const auto nodes = sql::parse(sql.value);
  for (const auto statement : sql::split(nodes, ";")) Search(sql, found).statement(statement);
  return found;
}

}  // namespace convoy::check
