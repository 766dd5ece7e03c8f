#pragma once

// Turns one procedure into PL/pgSQL, step by step. Its methods are spread over the compile_*.cpp
// files of this folder, and return code that ends with a line end.

#include <functional>

#include "coordinator/sql/bind/procedure/procedure.h"
#include "coordinator/sql/bind/procedure/procedure_catalog.h"
#include "coordinator/sql/bind/procedure/variables.h"

namespace convoy::sql {

// What a procedure shares with those that it calls.
class Linker {
 public:
  // With `makes_copies`, procedures call each other's temporary copies.
  Linker(const Context& context, ProcedureLibrary* own_library, bool makes_copies)
      : catalog(*context.catalog),
        settings(context.settings),
        library(own_library),
        makes_copies_(makes_copies) {
    settings.is_postgres = false;
  }

  // Compiles the procedure if need be, and returns the name to call it by. Throws pg::Error.
  std::string link(const StoredProcedure& procedure, const KnownArguments& arguments);
  bool makes_copies() const { return makes_copies_; }

  ProcedureCatalog catalog;
  Settings settings;
  ProcedureLibrary* library;
  CompiledCall call;
  size_t uses_of_arguments = 0;  // How often code has depended on a known argument.

 private:
  using Key = std::tuple<uint32_t, size_t, KnownArguments>;

  bool makes_copies_;
  std::map<Key, std::string> linked_;
  std::vector<std::pair<uint32_t, std::string>> unfinished_;
  size_t count_ = 0;
  size_t bytes_ = 0;
};

class ProcedureCompiler {
 public:
  // If it `is_strict`, a mistake that the binder finds is thrown, unless it is a missing table.
  // Otherwise the statement fails when it runs.
  ProcedureCompiler(const StoredProcedure& procedure, Linker& linker, bool is_strict);

  Routine compile(const KnownArguments& arguments);
  // The procedure's name and the line, for a message.
  std::string place(size_t at) const;

 private:
  using Code = std::string;
  using Variable = ProcedureVariables::Variable;

  struct Label {
    std::string name;
    std::string sql;
    bool is_loop = false;
    bool is_left = false;
  };
  struct Cursor {
    const spl::CursorDeclaration* written;
    std::string sql;
    size_t scopes = 0;                           // How many its query sees.
    std::optional<std::vector<Column>> columns;  // Of a prepared statement, since the last OPEN.
  };
  // What is done with one statement that dynamic SQL may turn out to be.
  using Use = std::function<Code(Span tokens, const Context& context)>;

  // compile_control.cpp
  Code steps(const spl::Steps& written);
  Code branch(const spl::Steps& written);
  Code step(const spl::Block& written);
  Code step(const spl::Set& written);
  Code step(const spl::Choice& written);
  Code step(const spl::Loop& written);
  Code step(const spl::Jump& written);
  Code declare(const spl::Variable& written);
  Code test(const Expression& condition, const Code& after_handler);
  Code assignment(const Variable& target, Bound value);
  std::string new_label();

  // compile_conditions.cpp
  Code handled_steps(const spl::Block& written);
  std::string test_for(const spl::Condition& written) const;
  std::pair<std::string, std::string> resolve(const spl::Condition& written) const;
  Code step(const spl::Signal& written);
  Code step(const spl::Diagnostics& written);
  Code bound_or_failing(const std::function<Code()>& compile);
  Code guarded(const std::function<Code()>& compile, const Code& after_handler = {});
  Code request(const std::function<Code()>& compile, const Code& after_handler = {});
  Code dispatch(const Code& first, const Code& after_handler = {}) const;

  // compile_statements.cpp
  Code step(const spl::Request& written);
  Code step(spl::Transaction written);
  Code step(const spl::Call& written);
  Code statements(const Statements& written, const Context& context);
  Code statement(const Statement& written, const Context& context);
  Code definition(Syntax written, Context context);
  Code on_table(std::string_view verb, const TableName& name);
  Code compiled_call(const StoredProcedure& callee, const Expression& call);

  // compile_cursors.cpp
  Code step(const spl::SelectInto& written);
  Code step(const spl::Open& written);
  Code step(const spl::Fetch& written);
  Code step(const spl::Close& written);
  Code open_rows(const spl::Loop& written, const std::string& cursor, const std::string& label);
  Code open(const std::string& cursor, bool is_result, const Query& query, const Context& context,
            std::vector<Column>& columns);
  Code read_into(const std::vector<spl::Target>& targets, const std::vector<Column>& columns,
                 std::string& temporaries);
  Cursor& find_cursor(const std::string& name);
  Code as_declared(const Cursor& cursor, const std::function<Code()>& compile);

  // compile_dynamic.cpp
  Code step(const spl::Dynamic& written);
  Code step(const spl::Execute& written);
  Code prepared(const std::string& name, const std::vector<Expression>& arguments, const Use& use,
                bool is_query);
  Code dynamic(const std::vector<Template>& texts, const std::vector<Expression>& arguments,
               const Use& use, bool is_query);
  Code alternative(const Template& text, const std::vector<Expression>& arguments, const Use& use,
                   bool is_query, const Code& done);
  Code by_template(Template text, const std::vector<Expression>& arguments, const Use& use,
                   bool is_query, const Code& done);
  Code matching(const Reading& reading, const std::vector<Expression>& arguments, const Use& use,
                const Code& done);
  Code run_text(Span tokens, const Context& context);
  std::string prepared_variable(const std::string& name);

  const StoredProcedure* procedure_;
  Linker* linker_;
  bool is_strict_;
  ProcedureVariables variables_;
  Context context_;
  std::vector<size_t> line_ends_;
  size_t at_ = 0;  // Of the step that is being compiled.
  size_t label_count_ = 0;
  std::vector<Label> labels_;
  std::vector<Cursor> cursors_;
  std::vector<std::pair<spl::NamedCondition, std::string>> conditions_;  // Each with a unique name.
  std::vector<Code> handlers_;       // For each block, the branches of `runtime::dispatch`.
  std::vector<std::string> caught_;  // The variables with the conditions that are being handled.
  std::map<std::string, std::string> prepared_;  // The variable with each statement's text.
  Code cleanup_;
  std::optional<BindError> mistake_;
};

// Throws Error if compiled code has grown past its limit.
void check_size(size_t bytes, size_t at);

}  // namespace convoy::sql
