#include "coordinator/sql/parse/parser.h"

#include <fmt/core.h>

namespace convoy::sql {
namespace {

// The binder and the emitters recurse once for each level of the tree.
constexpr int deepest_tree = 250;
constexpr int deepest_descent = 400;

Error too_deep(size_t at) {
  return {at, fmt::format("the SQL has operations nested more than {} deep", deepest_tree),
          "put a part of it in parentheses, or compute it in a derived table"};
}

}  // namespace

Expression make(Expression::Kind kind, size_t at, std::string text,
                std::vector<Expression> operands) {
  Expression made{kind, at, std::move(text), std::move(operands)};
  for (const auto& operand : made.operands) made.depth = std::max(made.depth, operand.depth + 1);
  if (made.depth > deepest_tree) throw too_deep(at);
  return made;
}

Parser::Descent::Descent(Parser& parser) : depth_(&parser.depth_) {
  if (*depth_ == deepest_descent) throw too_deep(parser.at());
  ++*depth_;
}

void Parser::note_postgres(const Token& token) {
  if (postgres_form_ == nullptr) postgres_form_ = &token;
}

bool Parser::accept_postgres(std::initializer_list<std::string_view> words) {
  const auto rest = in_.rest();
  if (!in_.accept(words)) return false;
  note_postgres(rest[0]);
  return true;
}

void Parser::expect_end() const {
  if (!in_.done()) throw in_.expected("the end of the statement");
}

Token Parser::name(std::string_view what) {
  if (!in_.peek().is_name()) throw in_.expected(what);
  return in_.take()[0];
}

Tokens Parser::names() {
  return inside([&] { return list([&] { return in_.dotted_name("a column's name").back(); }); });
}

std::vector<std::string> Parser::name_texts() {
  std::vector<std::string> texts;
  for (const auto& each : names()) texts.push_back(each.text);
  return texts;
}

TableName Parser::table_name() {
  table_places_.push_back(at());
  if (is_reserved(in_.peek())) throw in_.expected("a table's name");
  auto found = sql::table_name(in_.dotted_name("a table's name"));
  if (in_.peek().is("@")) throw unsupported(at(), "tables on a foreign server are not supported");
  return found;
}

std::optional<std::vector<Syntax>> Parser::statement() {
  skip_locking();
  const auto& first = in_.peek();
  std::optional<std::vector<Syntax>> found(std::in_place);
  if (in_.done()) return found;
  if (starts_query(in_.rest()) && !first.is("TABLE")) {
    found->emplace_back(query());
  } else if (first.is_any({"INSERT", "INS"})) {
    found->emplace_back(insert());
  } else if (first.is_any({"UPDATE", "UPD"})) {
    found->emplace_back(update());
  } else if (first.is_any({"DELETE", "DEL"})) {
    found->emplace_back(deletion());
  } else if (first.is("MERGE")) {
    found->emplace_back(merge());
  } else if (first.is_any({"ABORT", "ROLLBACK"})) {
    found->emplace_back(abort());
  } else if (in_.accept({"CALL"})) {
    found->emplace_back(Invocation{false, name_or_call()});
  } else if (in_.accept({"SET", "TIME", "ZONE"})) {
    found->emplace_back(Invocation{true, value()});
  } else {
    found = definition();
  }
  if (found) expect_end();
  return found;
}

}  // namespace convoy::sql
