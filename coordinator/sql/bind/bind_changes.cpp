// INSERT, UPDATE, DELETE and MERGE, in their parts.
#include <fmt/core.h>

#include "common/pg/quote.h"
#include "coordinator/sql/bind/binder.h"

namespace convoy::sql {
namespace {

using Kind = Change::Kind;
using Values = std::vector<BoundChange::Value>;

std::vector<const Column*> insertable_columns(const Table& table) {
  std::vector<const Column*> columns;
  for (const auto& column : table.columns) {
    if (!column.is_generated) columns.push_back(&column);
  }
  return columns;
}

// `names` is empty if the values go by position.
std::vector<const Column*> columns_for(const Table& table, const Tokens& names, size_t count,
                                       size_t at) {
  std::vector<const Column*> columns;
  for (const auto& name : names) {
    const auto* column = table.find(name.text);
    if (column == nullptr) {
      std::vector<std::string> all;
      for (const auto& each : table.columns) all.push_back(each.name);
      throw bind_error(name.byte_offset, "42703",
                       fmt::format("{} has no column {}", table.name, name.text),
                       suggest(name.text, all));
    }
    if (column->is_generated) {
      throw Error(name.byte_offset,
                  fmt::format("column {} is generated, and takes no value", column->name));
    }
    columns.push_back(column);
  }
  if (names.empty()) columns = insertable_columns(table);
  if (columns.size() != count) {
    throw BindError(
        at, {.sqlstate = "42601",
             .message = fmt::format("{} has {} columns, but the INSERT has {} values",
                                    names.empty() ? table.name : "the list", columns.size(), count),
             .hint = "name the columns that the values are for",
             .code = count < columns.size() ? 3812 : 3813});
  }
  return columns;
}

// What is known of a table with no catalog: the columns that the statement names.
std::shared_ptr<const Table> with_named_columns(const Table& open,
                                                const std::vector<const Change*>& changes) {
  auto table = std::make_shared<Table>(open);
  const auto add = [&](const Token& name) {
    if (!name.text.empty() && table->find(name.text) == nullptr) {
      table->columns.push_back({lower(name.text)});
    }
  };
  for (const auto* change : changes) {
    for (const auto& each : change->values) add(each.column);
    std::ranges::for_each(change->columns, add);
    for (size_t i = 0; change->conflict_update && i < change->conflict_update->values.size(); ++i) {
      add(change->conflict_update->values[i].column);
    }
  }
  return table;
}

bool is_one_row(const Query& query) {
  if (query.kind != Query::Kind::Select) {
    return query.operands.size() == 1 && is_one_row(query.operands[0]);
  }
  const auto& select = query.select;
  return query.with.empty() && select.from.empty() && !select.where && !select.having &&
         !select.top;
}

}  // namespace

BoundChange Binder::open_target(const TableReference& written,
                                const std::vector<const Change*>& changes) {
  if (written.kind != TableReference::Kind::Table) {
    throw Error(written.at, "only a table or a view can be changed");
  }
  BoundChange bound{.table = require_table(written.name, written.at), .at = written.at};
  if (bound.table->is_open) bound.table = with_named_columns(*bound.table, changes);
  add_table(written, *bound.table);
  bound.alias = pg::quote_name(scope_->ranges.back().alias);
  return bound;
}

// A NULL asks an identity column for a value. An operator does that for a field by itself.
void Binder::add_value(Values& values, const Column& column, Bound given, bool inserts) {
  const bool is_numbered = inserts && column.is_identity && is_teradata();
  if (is_numbered && given.type.is(Type::Kind::Null)) return;
  const bool may_be_null = !given.is(Bound::Kind::Literal) && !given.has_fields;
  given = assign(std::move(given), column);
  if (is_numbered && may_be_null) {
    given = make_volatile(pattern(
        "CAST(COALESCE($1, $2) AS $3)", column.type,
        list_of(std::move(given), text_node(column.default_sql), text_node(column.type.sql())),
        Bound::Kind::Choice));
  }
  values.push_back({&column, std::move(given)});
}

Values Binder::assigned(const Change& written, const Table& table) {
  const bool inserts = written.kind == Kind::Insert;
  Values values;
  if (written.takes_defaults || written.kind == Kind::Delete) return values;
  if (written.values.empty()) {
    // The input may lack columns or have more fields, but not both, which is more likely a
    // misspelling.
    const auto& fields = context_->fields;
    const Column* unfilled = nullptr;
    for (const auto* column : insertable_columns(table)) {
      if (std::ranges::any_of(
              fields, [&](const Field& each) { return same_word(each.name, column->name); })) {
        add_value(values, *column, field(column->name, written.at), true);
      } else if (unfilled == nullptr) {
        unfilled = column;
      }
    }
    if (unfilled != nullptr && values.size() < fields.size()) {
      throw Error(
          written.at,
          fmt::format("the input has no field for column {} of {}", unfilled->name, table.name),
          "name the schema's columns as the table's, or write the INSERT out");
    }
    return values;
  }
  Tokens names;
  for (const auto& each : written.values) {
    if (!each.column.text.empty()) names.push_back(each.column);
  }
  if (table.is_open && names.empty()) {
    for (const auto& each : written.values) {
      if (each.value.kind != Expression::Kind::Default) unplaced_.push_back(value(each.value));
    }
    return values;
  }
  const auto columns =
      columns_for(table, names, written.values.size(), written.values.back().value.at);
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto& [name, given, subscript] = written.values[i];
    if (!subscript && std::ranges::count(columns, columns[i]) > 1 &&
        std::ranges::find(columns, columns[i]) != columns.begin() + static_cast<ptrdiff_t>(i)) {
      throw Error(name.byte_offset, fmt::format("column {} is named twice", columns[i]->name));
    }
    if (given.kind == Expression::Kind::Default) {
      if (!inserts) values.push_back({columns[i], text_node("DEFAULT")});
    } else if (subscript) {
      auto element =
          columns[i]->type.is_known()
              ? opaque("($1)[1]", list_of(Bound{Bound::Kind::Null, columns[i]->type}), given.at)
                    .type
              : Type();
      values.push_back({columns[i], convert(value(given), element, Cause::Assignment),
                        convert(value(*subscript), Type::integer())});
    } else {
      add_value(values, *columns[i], value(given), inserts);
    }
  }
  return values;
}

void Binder::insert_query(const Change& written, BoundChange& bound) {
  auto rows = query(*written.query);
  const bool is_known =
      !rows.columns.empty() && (!bound.table->is_open || !written.columns.empty());
  const auto columns =
      is_known ? columns_for(*bound.table, written.columns, rows.columns.size(), written.query->at)
               : std::vector<const Column*>();
  bound.sources = derived_table(std::move(rows), "convoy_query");
  for (size_t i = 0; i < columns.size(); ++i) {
    add_value(bound.values, *columns[i], scope_->ranges.back().columns[i].value, true);
  }
}

void Binder::add_conditions(const Expression& written, BoundChange& bound) {
  const auto& operands = written.operands;
  if (written.kind == Expression::Kind::And) {
    for (const auto& each : operands) add_conditions(each, bound);
    return;
  }
  if (written.kind != Expression::Kind::Compare || written.text != "=" || operands.size() != 2 ||
      written.quantifier > Expression::Quantifier::In ||
      operands[0].kind == Expression::Kind::Row) {
    return bound.conditions.push_back(condition(written));
  }
  auto left = value(operands[0]);
  auto sides = aligned(std::move(left), value(operands[1]), "=");
  for (const auto& [side, other] :
       {std::pair{&sides.left, &sides.right}, {&sides.right, &sides.left}}) {
    if (!side->is(Bound::Kind::Column) || (other->scopes & 1) != 0 || other->is_volatile) continue;
    for (const auto& column : bound.table->columns) {
      const auto own = column.type.is_text() ? column.type.equality : Equality::Exact;
      if (side->text != bound.alias + '.' + pg::quote_name(column.name) || sides.equality > own ||
          std::ranges::count(bound.matches, &column, &BoundChange::Match::column) > 0) {
        continue;
      }
      bound.matches.push_back({&column, *other, sides.equality == own});
    }
  }
  bound.conditions.push_back(compare(std::move(sides), "="));
}

Bound Binder::whole(const Change& written, const BoundChange& bound, Range target) {
  if (written.kind != Kind::Insert) return change_sql(bound, written.target.modifier == "ONLY");
  auto statement = phrase("$1 $2", list_of(insert_sql(bound, written.overrides_identity),
                                           text_node(written.on_conflict)));
  if (!written.conflict_update) return statement;
  // A bare name is a column of the table, and the row that was offered is called excluded.
  const Entered offered(*this);
  add_range("excluded", bound.table->columns, bound.table->is_open);
  const Entered stored(*this);
  scope_->ranges.push_back(std::move(target));
  const auto& update = *written.conflict_update;
  auto set_list = set_list_sql(assigned(update, *bound.table));
  return phrase("$1 $2 WHERE $3", list_of(std::move(statement), std::move(set_list),
                                          update.where ? condition(*update.where) : all_of({})));
}

BoundChange Binder::change(const Change& written) {
  const Entered entered(*this);
  auto bound = open_target(written.target, {&written});
  bound.kind = written.kind;
  auto target = scope_->ranges.back();
  bound.at = written.at;
  if (written.kind == Kind::Insert) {
    // The values cannot see the table's own columns.
    scope_->ranges.clear();
    if (written.query) {
      insert_query(written, bound);
    } else {
      bound.values = assigned(written, *bound.table);
    }
    bound.unplaced = std::exchange(unplaced_, {});
  } else {
    scope_->joins_named_tables = true;
    Bounds tables;
    for (const auto& source : written.sources) tables.push_back(table(source));
    if (written.where) add_conditions(*written.where, bound);
    bound.values = assigned(written, *bound.table);
    bound.sources = from_list(std::move(tables));
  }
  if (written.has_postgres_clause()) {
    scope_->ranges.clear();
    bound.whole = whole(written, bound, std::move(target));
  }
  bound.words_read = words_read_;
  return bound;
}

BoundMerge Binder::merge(const Merge& written, bool is_row) {
  const Entered entered(*this);
  std::vector<const Change*> changes;
  for (const auto& action : written.actions) {
    if (action.change) changes.push_back(&*action.change);
  }
  BoundMerge bound{open_target(written.target, changes)};
  auto& target = bound.target;
  target.kind = Kind::Update;
  if (is_row) {
    // The row's values stand wherever its columns are named.
    const auto* row = written.source.query.get();
    while (row->kind != Query::Kind::Select) row = row->operands.data();
    std::vector<Output> items;
    scope_->is_hidden = true;
    for (const auto& item : row->select.items) add_items(item, items);
    scope_->is_hidden = false;
    for (size_t i = 0; i < items.size(); ++i) {
      const auto& item = row->select.items[i];
      if (items[i].name.empty() ||
          (item.value.kind == Expression::Kind::Field && item.alias.empty())) {
        items[i].name = item.value.text;
      }
      if (i < written.source.columns.size()) items[i].name = written.source.columns[i];
    }
    add_range(written.source.alias, {}).columns = std::move(items);
  } else {
    target.sources = table(written.source);
  }
  scope_->prefers_first = is_row;
  add_conditions(written.condition, target);
  for (const auto& action : written.actions) {
    auto& made = bound.actions.emplace_back(BoundMerge::Action{&action});
    auto own_columns = scope_->ranges[0].columns;
    if (!action.is_matched) scope_->ranges[0].columns.clear();
    if (action.condition) made.condition = condition(*action.condition);
    if (action.change) made.values = assigned(*action.change, *target.table);
    scope_->ranges[0].columns = std::move(own_columns);
  }
  target.words_read = words_read_;
  return bound;
}

// A MERGE of one row is an upsert, which can be applied set-wise and on a server with no MERGE.
std::vector<BoundChange> Binder::merge_of_row(const Merge& written) {
  const bool is_row = written.source.kind == TableReference::Kind::Query &&
                      is_one_row(*written.source.query) && is_simple(written);
  auto bound = merge(written, is_row);
  auto& target = bound.target;
  if (!is_row) {
    target.whole = merge_sql(bound);
    target.conditions.clear();
    target.matches.clear();
    target.sources.reset();
    return list_of(std::move(target));
  }
  std::ranges::stable_sort(bound.actions, std::greater(), [](const BoundMerge::Action& action) {
    return action.written->is_matched;
  });
  std::vector<BoundChange> parts;
  for (auto& action : bound.actions) {
    auto& part = parts.emplace_back(target);
    part.kind = action.written->change.value().kind;
    part.values = std::move(action.values);
    part.inserts_if_missing = action.written->is_matched && bound.actions.size() == 2;
    if (action.written->is_matched) continue;
    part.conditions.clear();
    part.matches.clear();
    if (parts.size() == 2) continue;
    part.sources = phrase("(SELECT WHERE NOT EXISTS (SELECT FROM $1 WHERE $2)) AS convoy_query",
                          list_of(target_sql(target), all_of(target.conditions)));
  }
  return parts;
}

std::vector<BoundChange> Binder::changes(const Syntax& syntax) {
  if (const auto* written = std::get_if<Merge>(&syntax)) return merge_of_row(*written);
  const auto& written = std::get<Change>(syntax);
  auto parts = list_of(change(written));
  if (!written.otherwise) return parts;
  parts[0].inserts_if_missing = true;
  parts.push_back(change(*written.otherwise));
  return parts;
}

std::vector<BoundChange> bind_changes(const Syntax& syntax, const Context& context) {
  return Binder(context).changes(syntax);
}

}  // namespace convoy::sql
