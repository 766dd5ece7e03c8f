// The statements that read rows: SELECT INTO, cursors and FOR.
#include <fmt/core.h>

#include <algorithm>

#include "coordinator/sql/bind/binder.h"
#include "coordinator/sql/bind/procedure/compiler.h"
#include "coordinator/sql/bind/procedure/runtime.h"
#include "coordinator/sql/emit/postgres.h"

namespace convoy::sql {
namespace {

using Code = std::string;

// A cursor that outlasts a commit is declared by EXECUTE, which takes variables as $1, $2 and so
// on.
class NumberedVariables : public Variables {
 public:
  explicit NumberedVariables(Variables& variables) : variables_(&variables) {}

  std::optional<Bound> find(const std::vector<std::string>& path) override {
    const auto found = variables_->find(path);
    if (!found) return std::nullopt;
    return variable_node(number_of(to_postgres(*found)), found->type);
  }
  std::optional<std::string> clock() override {
    const auto found = variables_->clock();
    return found ? std::optional('$' + number_of(*found)) : std::nullopt;
  }

  std::vector<std::string> used;

 private:
  std::string number_of(const std::string& sql) {
    if (std::ranges::count(used, sql) == 0) used.push_back(sql);
    return fmt::format("${}", std::ranges::find(used, sql) - used.begin() + 1);
  }

  Variables* variables_;
};

bool has_same_types(const std::vector<Column>& one, const std::vector<Column>& other) {
  return std::ranges::equal(
      one, other, [](const Column& a, const Column& b) { return a.type.sql() == b.type.sql(); });
}

}  // namespace

// Rows are read into `temporaries` of the columns' types, and converted from there. No variable
// changes unless all values convert.
Code ProcedureCompiler::read_into(const std::vector<spl::Target>& targets,
                                  const std::vector<Column>& columns, std::string& temporaries) {
  if (!columns.empty() && columns.size() != targets.size()) {
    throw bind_error(targets[0].at, "42601",
                     fmt::format("the query has {} columns, but INTO has {} variables",
                                 columns.size(), targets.size()));
  }
  Code conversions;
  Code assignments;
  std::vector<std::string> names;
  for (size_t i = 0; i < targets.size(); ++i) {
    const auto type = columns.empty() ? Type() : columns[i].type;
    names.push_back(variables_.temporary(type.unbounded().sql()));
    const auto target = variables_.target(targets[i]);
    const Variable converted{target.column,
                             variables_.temporary(target.column.type.unbounded().sql())};
    conversions += assignment(converted, variable_node(names.back(), type));
    assignments += fmt::format("{} := {};\n", target.sql, converted.sql);
  }
  temporaries = join(names);
  return conversions + assignments;
}

// With no row, the variables keep their values.
Code ProcedureCompiler::step(const spl::SelectInto& written) {
  auto code = request([&] {
    const auto rows = bind_query(written.query, context_);
    std::string temporaries;
    const auto assignments = read_into(written.targets, rows.columns, temporaries);
    return fmt::format(
        "SELECT *, count(*) OVER () INTO {}, convoy_rows FROM (SELECT * FROM ({}) AS convoy_all "
        "LIMIT 2) AS convoy_first;\nIF NOT FOUND THEN {}ELSIF convoy_rows > 1 "
        "THEN\n{}ELSE\n{}{}END IF;\n",
        temporaries, to_postgres(rows.tree), runtime::note_not_found(),
        runtime::fail({.sqlstate = "21000",
                       .message = "SELECT-INTO returned more than one row.",
                       .code = 7627}),
        assignments, runtime::succeed("1"));
  });
  for (const auto& target : written.targets) {
    variables_.forecasts.erase(variables_.target(target).sql);
  }
  return code;
}

Code ProcedureCompiler::open(const std::string& cursor, bool is_result, const Query& query,
                             const Context& context, std::vector<Column>& columns) {
  NumberedVariables numbered(*context.variables);
  auto own = context;
  own.variables = &numbered;
  auto rows = bind_query(query, own);
  columns = std::move(rows.columns);
  auto& cursors = linker_->call.cursors;
  cursors.push_back(columns);
  return runtime::open(cursor, is_result ? runtime::result_prefix : runtime::cursor_prefix,
                       cursors.size() - 1,
                       fmt::format("WITH convoy_spool AS MATERIALIZED ({}) TABLE convoy_spool",
                                   to_postgres(rows.tree)),
                       join(numbered.used)) +
         runtime::succeed("convoy_rows");
}

ProcedureCompiler::Cursor& ProcedureCompiler::find_cursor(const std::string& name) {
  const auto found = std::find_if(cursors_.rbegin(), cursors_.rend(), [&](const Cursor& cursor) {
    return same_word(cursor.written->name.text, name);
  });
  if (found != cursors_.rend()) return *found;
  throw Error(at_, fmt::format("there is no cursor {} here", printable(name)));
}

// Its query does not see the variables of the blocks inside the one that declares it.
Code ProcedureCompiler::as_declared(const Cursor& cursor, const std::function<Code()>& compile) {
  const auto scopes = variables_.scopes;
  variables_.scopes.resize(cursor.scopes);
  auto code = bound_or_failing(compile);
  variables_.scopes = scopes;
  return code;
}

Code ProcedureCompiler::step(const spl::Open& written) {
  auto& cursor = find_cursor(written.cursor);
  const auto& declared = *cursor.written;
  const bool is_result = declared.returns != spl::CursorDeclaration::Return::Never;
  std::vector<Column> columns;
  if (declared.query) {
    return request([&] {
      return as_declared(
          cursor, [&] { return open(cursor.sql, is_result, *declared.query, context_, columns); });
    });
  }
  cursor.columns.reset();
  const auto use = [&](Span tokens, const Context& context) {
    const auto parts = split_statements(tokens);
    if (parts.size() != 1) throw Error(at_, "a cursor needs one query");
    auto code = open(cursor.sql, is_result, parse_cursor_query(parts[0], context.settings), context,
                     columns);
    if (cursor.columns && !is_result && !has_same_types(*cursor.columns, columns)) {
      throw unsupported(at_, "the queries of one cursor must have the same types of columns");
    }
    cursor.columns = columns;
    return code;
  };
  return request([&] { return prepared(declared.prepared, written.arguments, use, true); });
}

Code ProcedureCompiler::step(const spl::Fetch& written) {
  const auto& cursor = find_cursor(written.cursor);
  auto code = guarded([&] {
    auto columns = cursor.columns.value_or(std::vector<Column>());
    auto start = runtime::require_open(cursor.sql);
    if (const auto& query = cursor.written->query) {
      start += as_declared(cursor, [&] {
        columns = bind_query(*query, context_).columns;
        return Code();
      });
    } else if (!cursor.columns) {
      start += runtime::refuse(place(at_) + ": the columns of this cursor are not known.",
                               "put its OPEN above its FETCH");
    }
    std::string temporaries;
    const auto assignments = read_into(written.targets, columns, temporaries);
    return fmt::format("{}FETCH {} FROM {} INTO {};\nIF FOUND THEN\n{}{}ELSE {}END IF;\n", start,
                       written.is_first ? "FIRST" : "NEXT", cursor.sql, temporaries, assignments,
                       runtime::succeed("1"), runtime::note_not_found());
  });
  for (const auto& target : written.targets) {
    variables_.forecasts.erase(variables_.target(target).sql);
  }
  return code;
}

Code ProcedureCompiler::step(const spl::Close& written) {
  const auto& cursor = find_cursor(written.cursor).sql;
  return guarded(
      [&] { return runtime::require_open(cursor) + runtime::close(cursor) + runtime::succeed(); });
}

// The start of a FOR loop, up to its first statement. It enters the scope of the row.
Code ProcedureCompiler::open_rows(const spl::Loop& written, const std::string& cursor,
                                  const std::string& label) {
  const auto leave = fmt::format("EXIT {};\n", label);
  std::vector<Column> columns;
  cleanup_ += runtime::close(cursor);
  auto code = runtime::close(cursor);
  code +=
      request([&] { return open(cursor, false, written.rows.value(), context_, columns); }, leave);
  variables_.scopes.push_back({written.row_name, {}, columns.empty()});
  std::vector<std::string> names;
  for (const auto& column : columns) names.push_back(variables_.declare(column, true).sql);
  const auto fetch = [&] {
    return fmt::format("FETCH {} INTO {};\nconvoy_test := FOUND;\n", cursor,
                       names.empty() ? "convoy_text" : join(names));
  };
  return code + "LOOP\n" + guarded(fetch, leave) + "EXIT WHEN NOT convoy_test;\n";
}

}  // namespace convoy::sql
