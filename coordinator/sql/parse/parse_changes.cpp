// INSERT, UPDATE, DELETE, MERGE and ABORT.
#include <fmt/core.h>

#include "coordinator/sql/parse/parser.h"

namespace convoy::sql {
namespace {

using Kind = Expression::Kind;

bool is_assignment(Span part) { return part.size() > 2 && part[0].is_name() && part[1].is("="); }

// Outside its subqueries, which may have a table of that name themselves.
bool has_qualifier(const Expression& value, const std::string& table) {
  return (value.kind == Kind::Name && value.path.size() > 1 &&
          same_word(value.path.end()[-2], table)) ||
         std::ranges::any_of(value.operands,
                             [&](const auto& each) { return has_qualifier(each, table); });
}

// PostgreSQL cannot have the target inside a join, so inner joins become a list and conditions.
void add_sources(TableReference table, Change& change) {
  if (table.kind != TableReference::Kind::Join || !table.columns.empty() ||
      !is_one_of(table.modifier, {"INNER", "CROSS"})) {
    return change.sources.push_back(std::move(table));
  }
  for (auto& side : table.operands) add_sources(std::move(side), change);
  if (!table.expression) return;
  change.where = change.where
                     ? make(Kind::And, table.at, "",
                            list_of(std::move(*table.expression), std::move(*change.where)))
                     : std::move(*table.expression);
}

// Under an alias, the table is another copy of the target if the statement also uses its own name.
bool is_in_join(const TableReference& table, const std::string& name, bool is_named) {
  return std::ranges::any_of(table.operands, [&](const TableReference& side) {
    return same_word(side.visible_name(), name) || (!is_named && same_word(side.name.name, name)) ||
           is_in_join(side, name, is_named);
  });
}

// In Teradata, FROM may list the target too, by the same name or with an alias.
void find_target_in_sources(Change& change) {
  for (auto& table : std::exchange(change.sources, {})) add_sources(std::move(table), change);
  const auto written = change.target.name;
  auto& sources = change.sources;
  const auto is_same_table = [&](const TableReference& table) {
    return same_word(table.name.name, written.name) &&
           (written.schema.empty() || table.name.schema.empty() ||
            same_word(table.name.schema, written.schema));
  };
  auto found = std::ranges::find_if(sources, [&](const TableReference& table) {
    if (!change.target.alias.empty()) return same_word(table.alias, change.target.alias);
    return table.alias.empty() ? is_same_table(table)
                               : written.schema.empty() && same_word(table.alias, written.name);
  });
  const bool is_named = (change.where && has_qualifier(*change.where, written.name)) ||
                        std::ranges::any_of(change.values, [&](const auto& each) {
                          return has_qualifier(each.value, written.name);
                        });
  if (found == sources.end() && !is_named && change.target.alias.empty()) {
    if (std::ranges::count_if(sources, is_same_table) > 1) {
      throw Error(change.target.at, "it is not clear which table after FROM is the one to change",
                  "name it by its alias");
    }
    found = std::ranges::find_if(sources, is_same_table);
  }
  if (found == sources.end()) {
    if (std::ranges::any_of(sources, [&](const auto& table) {
          return is_in_join(table, change.target.visible_name(),
                            is_named || !change.target.alias.empty());
        })) {
      throw unsupported(change.target.at, "the table to change cannot be a part of an outer join");
    }
    return;
  }
  if (found->kind != TableReference::Kind::Table) {
    throw Error(found->at, "a derived table cannot be changed");
  }
  change.target = std::move(*found);
  if (change.target.name.schema.empty()) change.target.name.schema = written.schema;
  sources.erase(found);
}

}  // namespace

std::vector<Assignment> Parser::assignments() {
  std::vector<Assignment> found;
  do {
    if (in_.peek().is_parentheses()) {
      note_postgres(in_.peek());
      const auto columns = names();
      in_.expect("=");
      in_.accept({"ROW"});
      const size_t start = at();
      auto row = inside([&] { return expressions(); });
      if (row.size() != columns.size()) {
        throw Error(start, "SET has more or fewer values than columns");
      }
      for (size_t i = 0; i < row.size(); ++i) found.push_back({columns[i], std::move(row[i])});
      continue;
    }
    auto& item = found.emplace_back(Assignment{in_.dotted_name("a column's name").back()});
    if (in_.peek().text == "[") {
      note_postgres(in_.peek());
      item.subscript = inside([&] { return expression(); }, "[");
    }
    in_.expect("=");
    item.value = expression();
  } while (in_.accept({","}));
  return found;
}

// From the list of columns on, in whichever of Teradata's forms.
void Parser::inserted_values(Change& change) {
  if (in_.accept({"SET"})) {
    change.values = assignments();
    return;
  }
  const bool has_columns = in_.peek().is_parentheses() && !starts_query(in_.peek().children) &&
                           (in_.peek(1).is("OVERRIDING") ||
                            starts_query(in_.rest().subspan(1, in_.rest().size() > 1 ? 1 : 0)));
  if (has_columns) change.columns = names();
  change.overrides_identity = accept_postgres({"OVERRIDING", "SYSTEM", "VALUE"});
  change.takes_defaults = in_.accept({"DEFAULT", "VALUES"});
  if (change.takes_defaults) return;
  const bool is_one_row = in_.peek().is("VALUES") && !in_.peek(2).is(",");
  if (!is_one_row && starts_query(in_.rest().first(in_.done() ? 0 : 1))) {
    change.query = std::make_shared<const Query>(query());
    return;
  }
  in_.accept({"VALUES"});
  const size_t start = at();
  change.values = inside([&] {
    change.takes_defaults = in_.done();
    if (in_.done()) return std::vector<Assignment>();
    if (!is_one_row && std::ranges::all_of(split(in_.rest()), is_assignment)) return assignments();
    // A value that is left out is NULL.
    return list([&] {
      return Assignment{{},
                        in_.done() || in_.peek().is(",") ? make(Kind::Null, start) : expression()};
    });
  });
  if (change.columns.empty()) return;
  if (change.columns.size() != change.values.size()) {
    throw Error(start, fmt::format("the INSERT names {} columns but has {} values",
                                   change.columns.size(), change.values.size()));
  }
  for (size_t i = 0; i < change.values.size(); ++i) change.values[i].column = change.columns[i];
  change.columns.clear();
}

void Parser::on_conflict(Change& change) {
  const auto rest = in_.rest();
  if (!in_.accept({"ON", "CONFLICT"})) return;
  note_postgres(rest[1]);
  while (!in_.done() && !in_.peek().is("DO")) in_.take();
  const bool updates = !in_.accept({"DO", "NOTHING"});
  if (updates && !in_.accept({"DO", "UPDATE", "SET"})) {
    throw in_.expected("DO NOTHING or DO UPDATE SET");
  }
  const auto words = rest.first(rest.size() - in_.rest().size());
  if (const auto fields = fields_in(words); !fields.empty()) {
    throw Error(fields[0]->byte_offset, "a field cannot name the index of ON CONFLICT");
  }
  change.on_conflict = print(words);
  if (!updates) return;
  Change update{Change::Kind::Update, at(), change.target, assignments()};
  if (in_.accept({"WHERE"})) update.where = expression();
  change.conflict_update = std::make_shared<const Change>(std::move(update));
}

// None of these changes what is stored. With no error table to log to, a bad row fails the
// statement.
void Parser::change_ending(Change& change) {
  if (in_.accept({"HASH", "BY"}) && !in_.accept({"RANDOM"})) expressions();
  if (in_.accept({"LOCAL", "ORDER", "BY"})) sort_keys();
  if (in_.accept({"LOGGING", "ERRORS"}) || in_.accept({"LOGGING", "ALL", "ERRORS"})) {
    if (in_.accept({"WITH", "LIMIT", "OF"})) operand();
    in_.accept({"WITH", "NO", "LIMIT"});
  }
  change.returns = accept_postgres({"RETURNING"});
  if (change.returns) list([&] { return select_item(); });
}

Change Parser::insert() {
  Change change{Change::Kind::Insert, in_.take()[0].byte_offset};
  in_.accept({"INTO"});
  change.target.at = at();
  change.target.name = table_name();
  if (in_.done() || in_.accept({".", "*"})) return change;
  if (accept_postgres({"AS"})) change.target.alias = name("an alias").text;
  inserted_values(change);
  on_conflict(change);
  change_ending(change);
  return change;
}

Change Parser::update() {
  Change change{Change::Kind::Update, in_.take()[0].byte_offset, table()};
  const bool lists_target = in_.accept({"FROM"});
  if (lists_target) change.sources = list([&] { return joined_table(); });
  in_.expect("SET");
  change.values = assignments();
  if (!lists_target && accept_postgres({"FROM"})) {
    change.sources = list([&] { return joined_table(); });
  }
  if (in_.accept({"WHERE"})) change.where = expression();
  in_.accept({"ALL"});
  if (lists_target) find_target_in_sources(change);
  if (in_.accept({"ELSE"})) {
    if (!in_.peek().is_any({"INSERT", "INS"})) throw in_.expected("INSERT");
    const size_t start = at();
    change.otherwise = std::make_shared<const Change>(insert());
    if (change.otherwise->query) {
      throw syntax_error(start, "SQL syntax: ELSE takes an INSERT of one row of values");
    }
  }
  change_ending(change);
  return change;
}

Change Parser::deletion() {
  Change change{Change::Kind::Delete, in_.take()[0].byte_offset};
  in_.accept({"FROM"});
  change.target = table();
  const bool lists_target = in_.accept({"FROM"});
  if (lists_target || in_.accept({","}) || accept_postgres({"USING"})) {
    change.sources = list([&] { return joined_table(); });
  }
  if (in_.accept({"WHERE"})) change.where = expression();
  in_.accept({"ALL"});
  if (lists_target) find_target_in_sources(change);
  change_ending(change);
  return change;
}

Merge Parser::merge() {
  Merge found{in_.take()[0].byte_offset};
  in_.accept({"INTO"});
  found.target = table();
  in_.expect("USING");
  if (in_.peek().is("VALUES")) {
    const auto* form = postgres_form_;
    found.source = {.kind = TableReference::Kind::Query, .at = at()};
    found.source.query = std::make_shared<const Query>(values_list());
    // Here Teradata has VALUES too.
    postgres_form_ = form;
    table_alias(found.source);
  } else {
    found.source = table();
  }
  in_.expect("ON");
  found.condition = expression();
  do {
    in_.expect("WHEN");
    auto& action = found.actions.emplace_back(Merge::Action{!in_.accept({"NOT"})});
    in_.expect("MATCHED");
    if (accept_postgres({"AND"})) action.condition = expression();
    in_.expect("THEN");
    if (accept_postgres({"DO", "NOTHING"})) continue;
    auto& change = action.change.emplace(Change{Change::Kind::Insert, at(), found.target});
    if (!action.is_matched) {
      if (!in_.accept_any({"INSERT", "INS"})) throw in_.expected("INSERT");
      inserted_values(change);
      if (change.query) {
        throw syntax_error(change.at, "SQL syntax: MERGE inserts one row of values");
      }
    } else if (in_.accept_any({"DELETE", "DEL"})) {
      change.kind = Change::Kind::Delete;
    } else {
      if (!in_.accept_any({"UPDATE", "UPD"})) throw in_.expected("UPDATE or DELETE");
      in_.expect("SET");
      change.kind = Change::Kind::Update;
      change.values = assignments();
    }
  } while (in_.peek().is("WHEN"));
  Change ending;
  change_ending(ending);
  return found;
}

Abort Parser::abort() {
  Abort found{.query = {.at = in_.take()[0].byte_offset}};
  in_.accept({"WORK"});
  if (const auto message = in_.peek().string_value()) {
    found.message = *message;
    in_.take();
  }
  auto& rows = found.query.select;
  if (in_.accept({"FROM"})) rows.from = list([&] { return joined_table(); });
  if (in_.accept({"WHERE"})) rows.where = expression();
  return found;
}

}  // namespace convoy::sql
