// Statements that define tables, indexes and views.
#include "coordinator/sql/parse/parser.h"

namespace convoy::sql {
namespace {

using Life = CreateTable::Life;

std::shared_ptr<const Query> all_rows_of(TableName table, size_t at) {
  Query rows{.at = at};
  rows.select.items.push_back({make(Expression::Kind::Star, at)});
  rows.select.from.push_back({.at = at, .name = std::move(table)});
  return std::make_shared<const Query>(std::move(rows));
}

}  // namespace

// What follows the word INDEX: [name] [ALL] (columns) [ORDER BY ...].
Index Parser::index(bool is_unique) {
  Index found{is_unique};
  if (in_.peek().is_name() && !is_reserved(in_.peek())) found.name = in_.take()[0].text;
  in_.accept({"ALL"});
  found.columns = names();
  if (in_.accept({"ORDER", "BY"})) {
    in_.accept_any({"VALUES", "HASH"});
    if (in_.peek().is_parentheses()) in_.take();
  }
  return found;
}

void Parser::table_source(CreateTable& table, bool& has_data) {
  const auto& first = in_.peek();
  if (first.is_parentheses() && in_.peek(1).is("WITH")) {
    table.query = subquery();
  } else if (starts_query(in_.rest().first(in_.done() ? 0 : 1))) {
    table.query = std::make_shared<const Query>(query());
  } else {
    table.model = table_name();
  }
  has_data = !in_.accept({"WITH", "NO", "DATA"});
  if (has_data && !in_.accept({"WITH", "DATA"})) note_postgres(first);
  if (in_.accept({"AND"})) {
    in_.accept({"NO"});
    if (!in_.accept_any({"STATISTICS", "STATS", "STAT"})) throw in_.expected("STATISTICS");
  }
}

void Parser::table_clause(CreateTable& table) {
  if (in_.accept({","})) return;
  if (in_.accept({"NO", "PRIMARY", "INDEX"})) {
    table.has_primary_index = false;
  } else if (in_.accept({"PARTITION", "BY"})) {
    if (in_.peek().is_any({"RANGE", "LIST", "HASH"})) note_postgres(in_.peek());
    table.has_primary_index = table.has_primary_index.value_or(false);
    while (!in_.done() && !in_.peek().is_any({"UNIQUE", "PRIMARY", "INDEX", "ON"}) &&
           !(in_.peek().is("NO") && in_.peek(1).is("PRIMARY"))) {
      in_.take();
    }
  } else if (in_.accept({"ON", "COMMIT"})) {
    table.keeps_rows = in_.accept({"PRESERVE"});
    if (!table.keeps_rows) in_.expect("DELETE");
    in_.expect("ROWS");
  } else if (in_.accept({"PRIMARY", "AMP"})) {
    in_.accept({"INDEX"});
    index(false);
    table.has_primary_index = false;
  } else {
    const bool is_unique = in_.accept({"UNIQUE"});
    const bool is_primary = in_.accept({"PRIMARY"});
    if (in_.peek().is("TIME")) throw unsupported(at(), "a PRIMARY TIME INDEX is not supported");
    if (!in_.accept({"INDEX"})) {
      throw in_.expected("an index, PARTITION BY or the end of the statement");
    }
    if (!is_primary) return table.indexes.push_back(index(is_unique));
    table.primary_index = index(is_unique);
    table.has_primary_index = true;
  }
}

std::optional<std::vector<Syntax>> Parser::create_table() {
  const size_t start = at();
  CreateTable table;
  if (!in_.accept({"CT"})) {
    if (!in_.accept({"CREATE"})) return std::nullopt;
    while (!in_.accept({"TABLE"})) {
      if (in_.peek().is_any({"SET", "MULTISET"})) {
        table.is_set = in_.take()[0].is("SET");
      } else if (in_.accept({"VOLATILE"})) {
        table.life = Life::Volatile;
      } else if (in_.accept({"GLOBAL", "TEMPORARY"})) {
        table.life = Life::GlobalTemporary;
        // PostgreSQL takes these words too, for a table that ends with its session.
        has_teradata_name_ = true;
      } else {
        return std::nullopt;
      }
    }
  }
  table.may_exist = accept_postgres({"IF", "NOT", "EXISTS"});
  table.name = sql::table_name(in_.dotted_name("the table's name"));
  // FALLBACK, JOURNAL, CHECKSUM and the other options are all about Teradata's storage.
  if (in_.peek().is(",")) {
    while (!in_.done() && !in_.peek().is_parentheses() && !in_.peek().is("AS")) in_.take();
  }
  if (!in_.peek().is("AS")) {
    inside([&] {
      return list([&] {
        table_element(table.columns, table.constraints);
        return true;
      });
    });
  }
  bool has_data = false;
  if (in_.accept({"AS"})) table_source(table, has_data);
  while (!in_.done()) table_clause(table);
  for (const auto& column : table.columns) {
    if (column.spec.type || table.query) continue;
    throw syntax_error(column.name.byte_offset,
                       "SQL syntax: the column " + printable(column.name.text) + " has no type");
  }

  // A foreign key may point at the table itself, and rows come by INSERT, so that a SET table's
  // rule applies to them. Both need the table to be there.
  AlterTable keys{table.name};
  const auto is_foreign = [](const Constraint& each) {
    return each.kind == Constraint::Kind::ForeignKey;
  };
  std::ranges::copy_if(table.constraints, std::back_inserter(keys.constraints), is_foreign);
  std::erase_if(table.constraints, is_foreign);
  Change rows{Change::Kind::Insert, start, {.at = start, .name = table.name}};
  if (table.life == Life::Volatile) rows.target.name.schema.clear();
  rows.query = table.model ? all_rows_of(*table.model, start) : table.query;
  rows.overrides_identity = table.model.has_value();
  auto found = list_of(Syntax(std::move(table)));
  if (!keys.constraints.empty()) found.emplace_back(std::move(keys));
  if (has_data) found.emplace_back(std::move(rows));
  return found;
}

std::vector<Syntax> Parser::create_indexes() {
  AlterTable table;
  table.indexes = list([&] {
    const bool is_unique = in_.accept({"UNIQUE"});
    in_.expect("INDEX");
    return index(is_unique);
  });
  in_.expect("ON");
  table.name = table_name();
  return list_of(Syntax(std::move(table)));
}

void Parser::alteration(AlterTable& table) {
  const size_t start = at();
  if (in_.accept({"ADD"})) {
    if (in_.peek().is("RANGE")) {
      in_.take_rest();
      return;
    }
    accept_postgres({"COLUMN"});
    if (in_.peek().is("IF")) throw in_.expected("a column's name");
    table_element(table.columns, table.constraints);
  } else if (in_.accept({"DROP", "CONSTRAINT"})) {
    table.dropped_constraints.push_back(name("the constraint's name").text);
  } else if (in_.accept({"DROP", "RANGE"}) || in_.accept({"MODIFY"})) {
    // Partitions and a primary index that is not unique have no effect here.
    const auto rest = in_.take_rest();
    if (std::ranges::any_of(rest, [](const Token& token) {
          return token.is_any({"UNIQUE", "DELETE", "INSERT", "CHECK"});
        })) {
      throw unsupported(start,
                        "this change of a primary index, partition or constraint is not supported",
                        "use CREATE UNIQUE INDEX, DROP INDEX or DELETE");
    }
  } else if (in_.accept({"DROP"})) {
    accept_postgres({"COLUMN"});
    table.dropped_columns.push_back(name("a column's name"));
  } else if (in_.peek(1).is_name() && !in_.peek(1).is("TO") && in_.accept({"RENAME"})) {
    accept_postgres({"COLUMN"});
    auto from = name("a column's name");
    if (!in_.accept_any({"TO", "AS"})) throw in_.expected("TO");
    table.renamed_columns.emplace_back(std::move(from), name("its new name"));
  } else {
    throw in_.expected("ADD, DROP, RENAME or MODIFY");
  }
}

AlterTable Parser::alter_table() {
  if (in_.peek().is_any({"IF", "ONLY"})) throw in_.expected("a table's name");
  AlterTable table{table_name()};
  const auto starts_action = [&] { return in_.peek().is_any({"ADD", "DROP", "RENAME", "MODIFY"}); };
  // Options of Teradata's storage.
  if (in_.peek().is(",")) {
    while (!in_.done() && !starts_action()) in_.take();
    if (in_.done()) return table;
  }
  do {
    alteration(table);
  } while (in_.accept({","}));
  return table;
}

CreateView Parser::create_view(bool replaces) {
  const size_t start = at();
  const bool is_recursive = in_.accept({"RECURSIVE"});
  in_.accept({"VIEW"});
  CreateView view{sql::table_name(in_.dotted_name("the view's name")), replaces};
  if (in_.peek().is_parentheses()) view.columns = name_texts();
  in_.expect("AS");
  view.query = std::make_shared<const Query>(query());
  view.checks_rows = in_.accept({"WITH", "CHECK", "OPTION"});
  if (!is_recursive) return view;
  auto outer = *all_rows_of({"", view.name.name}, start);
  outer.with.push_back({view.name.name, view.columns, view.query, true});
  view.query = std::make_shared<const Query>(std::move(outer));
  return view;
}

Removal Parser::rename() {
  Removal found{.is_view = in_.take()[0].is("VIEW")};
  found.name = table_name();
  if (!in_.accept_any({"TO", "AS"})) throw in_.expected("TO");
  const size_t start = at();
  const auto to = sql::table_name(in_.dotted_name("the new name"));
  if (!to.schema.empty() && !found.name.schema.empty() &&
      !same_word(to.schema, found.name.schema)) {
    throw Error(start, "RENAME cannot move a table to another database");
  }
  found.new_name = to.name;
  return found;
}

std::optional<std::vector<Syntax>> Parser::definition() {
  const auto& first = in_.peek();
  const auto& second = in_.peek(1);
  if (first.is("CV") ||
      (first.is_any({"CREATE", "REPLACE"}) && second.is_any({"VIEW", "RECURSIVE"}))) {
    return list_of(Syntax(create_view(in_.take()[0].is("REPLACE"))));
  }
  if (in_.peek(3).is_any({"VIEW", "RECURSIVE"}) && accept_postgres({"CREATE", "OR", "REPLACE"})) {
    return list_of(Syntax(create_view(true)));
  }
  if (second.is_any({"INDEX", "UNIQUE"}) && in_.accept({"CREATE"})) return create_indexes();
  if (in_.accept({"ALTER", "TABLE"})) return list_of(Syntax(alter_table()));
  if (second.is_any({"TABLE", "VIEW"}) && in_.accept({"RENAME"})) return list_of(Syntax(rename()));
  if (in_.accept({"DROP", "INDEX"})) {
    DropIndex drop;
    if (in_.peek(1).is("ON") && in_.peek().is_name()) {
      drop.index.name = in_.take()[0].text;
    } else {
      drop.index = index(false);
    }
    in_.expect("ON");
    drop.table = table_name();
    return list_of(Syntax(std::move(drop)));
  }
  if (second.is_any({"TABLE", "VIEW"}) && in_.accept({"DROP"})) {
    Removal drop{.is_view = in_.take()[0].is("VIEW")};
    drop.name = table_name();
    in_.accept({"ALL"});
    return list_of(Syntax(std::move(drop)));
  }
  return create_table();
}

}  // namespace convoy::sql
