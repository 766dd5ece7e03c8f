#pragma once

// The parser of Teradata's procedure language. It leaves values, types and SQL to Parser.

#include "coordinator/sql/parse/parser.h"
#include "coordinator/sql/parse/procedure.h"

namespace convoy::sql {

class ProcedureParser {
 public:
  ProcedureParser(Span tokens, const Settings& settings) : sql_(tokens), settings_(settings) {}

  Procedure procedure();

 private:
  // parse_procedure.cpp
  spl::Parameter parameter();
  void characteristics(Procedure& procedure);
  void typed(spl::Variable& variable);
  spl::Block block(std::string label);
  void declaration(spl::Block& block);
  spl::CursorDeclaration cursor(Token name);
  Query cursor_query(Span tokens) const;
  spl::Handler handler();
  spl::Condition condition();

  // parse_procedure_steps.cpp
  spl::Steps steps();
  spl::Step step();
  std::optional<spl::Step> labelled_step();
  std::optional<spl::Step> cursor_step();
  std::optional<spl::Step> dynamic_step();
  std::optional<spl::Transaction> transaction();
  spl::Step sql_step();
  spl::Choice choice();
  spl::Loop loop(std::string label);
  spl::Signal signal();
  spl::Diagnostics diagnostics();
  spl::Target target();
  std::vector<spl::Target> targets();
  std::string word(std::string_view what);
  void end_label(const std::string& label);
  // Takes the tokens before the next `word`, or all that are left.
  Span until(std::string_view word);
  spl::Assigned assigned_since(size_t count) const;
  Cursor& in() { return sql_.in_; }

  Parser sql_;
  Settings settings_;
  spl::Assigned assigned_;
  spl::Assigned assigned_by_handlers_;
  std::optional<size_t> commit_;  // Where the first COMMIT is.
  bool has_rollback_ = false;
  bool has_begin_ = false;
  int depth_ = 0;
};

}  // namespace convoy::sql
