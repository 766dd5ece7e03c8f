#include "coordinator/plan/changes/bind_statement.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/pg/quote.h"
#include "coordinator/plan/values/bind_values.h"

namespace convoy::plan {
namespace {

using sql::Bound;
using Kind = Bound::Kind;
using Match = sql::BoundChange::Match;

// Whether the input row alone decides the value.
bool is_given(const Bound& value) { return (value.scopes & 1) == 0 && !value.is_volatile; }

bool is_column(const Bound& node, const std::string& name) {
  if (node.is(Kind::Key) || node.is(Kind::Convert)) return is_column(node.operands[0], name);
  return node.is(Kind::Column) && node.text.ends_with(pg::quote_name(name));
}

// The value as the script has it, before it is made to suit `column`.
const Bound& as_written(const Bound& value, const catalog::Column& column) {
  const bool is_implied =
      value.is(Kind::Convert)
          ? value.conversion.cause != sql::Conversion::Cause::Cast
          : column.is_uppercase && value.operands.size() == 1 && value.text == "upper($1)";
  return is_implied ? as_written(value.operands[0], column) : value;
}

class ChangeFiller {
 public:
  ChangeFiller(const sql::BoundChange& bound, const catalog::Table& table,
               const sql::Settings& settings, ValueBinder binder, Change& change)
      : bound_(&bound), table_(&table), settings_(settings), binder_(binder), change_(&change) {}

  void run() {
    change_->alias = bound_->alias;
    if (bound_->whole) return fill_whole(*bound_->whole);
    if (bound_->sources) {
      note_fields(*bound_->sources);
      change_->sources =
          (change_->verb == Verb::Insert ? "LATERAL " : "") + binder_.by_server(*bound_->sources);
    }
    for (const auto& [column, value, subscript] : bound_->values) {
      add_value(*table_->find(column->name), value);
    }
    if (change_->verb != Verb::Insert) return fill_condition();
    if (change_->values.empty()) throw sql::Error(bound_->at, "the INSERT gives no column a value");
  }

 private:
  void note_fields(const Bound& tree) {
    if (tree.is(Kind::Field)) change_->fields.push_back(tree.text);
    for (const auto& operand : tree.operands) note_fields(operand);
  }

  void fill_whole(const Bound& whole) {
    const bool reshapes = std::ranges::any_of(table_->columns, [](const auto& column) {
      return column.is_uppercase || (is_number(column.type.kind) &&
                                     column.format.find_first_of("Vv") != std::string::npos);
    });
    if (change_->verb != Verb::Delete && (reshapes || (table_->is_set && table_->keys.empty()))) {
      throw sql::Error(
          bound_->at,
          fmt::format("this form of statement cannot keep the SET, UPPERCASE or FORMAT rules of {}",
                      table_->name),
          "write a plain INSERT or UPDATE, an upsert, or a MERGE of one row of values");
    }
    note_fields(whole);
    change_->whole = binder_.by_server(whole);
  }

  void add_default(const catalog::Column& column) {
    if (change_->verb == Verb::Insert) return;
    const bool is_view = table_->kind == 'v';
    change_->values.push_back({column.name,
                               is_view ? "DEFAULT" : as_stored(column.default_sql, column.type), "",
                               !is_view && !column.varies});
  }

  void add_value(const catalog::Column& column, const Bound& value) {
    if (is_default(value)) return add_default(column);
    note_fields(value);
    // A worker reads a string as it reads a field.
    const auto& written = as_written(value, column);
    const bool is_read = value.has_fields || (written.is(Kind::Literal) && written.type.is_text());
    const auto slot = is_read ? binder_.by_worker(column, value) : std::nullopt;
    change_->values.push_back({column.name,
                               slot ? *slot : as_stored(binder_.by_server(value), column.type),
                               sql::first_field(value), is_given(value)});
  }

  // A key that its column could not hold is refused, and one with too many decimals finds no row.
  // Where it can, the slot has the column's own type, so that an INSERT of the key shares it.
  std::optional<std::string> key_slot(const catalog::Column& column, const Bound& value) {
    auto found = value.has_fields ? binder_.to_worker(value) : std::nullopt;
    if (!found) return std::nullopt;
    auto& [text, type] = *found;
    const auto& own = column.type;
    if (own.kind == TypeKind::Text && value.type.is_text()) {
      if (value.type.is(Type::Kind::Char) && Type::of(own).is(Type::Kind::Varchar)) {
        if (settings_.is_postgres || value.type.length < 0) return std::nullopt;
        text = sql::padded(std::move(text), value.type.length);
      }
      if (settings_.is_lossy && own.modifier >= 0) {
        text = sql::checked_exactly(std::move(text), own);
      }
      type = own;
    } else if (own.kind == TypeKind::Numeric && type.kind == own.kind && own.modifier >= 0 &&
               type.modifier < 0) {
      text = sql::checked_exactly(std::move(text), own);
    } else if (type.name == own.name ||
               (is_integer(own.kind) && is_integer(type.kind) && value.is(Kind::Field)) ||
               (is_temporal(own.kind) && type.kind == own.kind && type.modifier < 0 &&
                own.modifier == 6)) {
      type = own;
    }
    return binder_.add_slot({sql::first_field(value), std::move(text), std::move(type)});
  }

  // Puts the key's slot into the comparison that `match` comes from, and returns its name.
  std::optional<std::string> place_key(Bound& condition, const Match& match) {
    auto& sides = condition.operands;
    for (size_t i = 0; sides.size() == 2 && i < 2; ++i) {
      auto* value = &sides[i];
      while (value->is(Kind::Key)) value = value->operands.data();
      if (!is_column(sides[1 - i], match.column->name) || !value->is_same(match.value)) continue;
      auto slot = key_slot(*table_->find(match.column->name), match.value);
      if (slot) replace_with(*value, *slot);
      return slot;
    }
    for (auto& side : sides) {
      if (side.is(Kind::Query)) continue;
      if (auto slot = place_key(side, match)) return slot;
    }
    return std::nullopt;
  }

  void add_match(const Match& match, sql::Bounds& conditions) {
    const auto& column = *table_->find(match.column->name);
    if (find_value(change_->matches, column.name) != nullptr) return;
    std::optional<std::string> slot;
    for (auto& condition : conditions) {
      if (!slot) slot = place_key(condition, match);
    }
    change_->matches.push_back({column.name, slot ? *slot : binder_.by_server(match.value),
                                sql::first_field(match.value), true});
    if (slot || column.is_uppercase) keep_matched_value(column, match.value);
  }

  // In `SET id = :id WHERE id = :id` the field is read twice, once with the column's precision and
  // once without. In a row that is found the two agree, and saying so lets the column be a key.
  void keep_matched_value(const catalog::Column& column, const Bound& matched) {
    const auto is_set_to_it = [&](const sql::BoundChange::Value& item) {
      return item.column->name == column.name &&
             as_written(item.value, column).is_same(as_written(matched, column));
    };
    if (std::ranges::none_of(bound_->values, is_set_to_it)) return;
    auto& match = change_->matches.back().sql;
    if (column.is_uppercase) {
      match = fmt::format("CAST(upper({}) AS {})", match, unbounded(column.type).name);
    }
    auto& value = std::ranges::find(change_->values, column.name, &ColumnValue::column)->sql;
    if (value != match) value = as_stored(match, column.type);
  }

  void fill_condition() {
    auto conditions = bound_->conditions;
    for (const auto& condition : conditions) note_fields(condition);
    for (const auto& match : bound_->matches) add_match(match, conditions);
    change_->only_matches = conditions.size() == change_->matches.size() &&
                            std::ranges::all_of(bound_->matches, &Match::is_exactly);
    std::vector<std::string> parts;
    for (auto& condition : conditions) {
      parts.push_back(fmt::format("({})", binder_.by_server(std::move(condition))));
    }
    change_->condition = parts.empty() ? "true" : join(parts, " AND ");
    // PostgreSQL would pick any one of the rows that a row is joined to. Teradata refuses, and so
    // does a scalar subquery that finds two.
    if (change_->verb == Verb::Update && bound_->sources && !settings_.is_postgres) {
      change_->condition +=
          fmt::format(" AND (SELECT true FROM {} WHERE {})", change_->sources, change_->condition);
    }
  }

  const sql::BoundChange* bound_;
  const catalog::Table* table_;
  sql::Settings settings_;
  ValueBinder binder_;
  Change* change_;
};

}  // namespace

void fill_change(const sql::BoundChange& bound, const catalog::Table& table,
                 const sql::Settings& settings, int32_t slot_branch, std::vector<Slot>& slots,
                 catalog::Letters& letters, Change& change) {
  const auto use = bound.whole ? ValueBinder::Use::Whole : ValueBinder::Use::Change;
  ChangeFiller(bound, table, settings, {slots, letters, use, slot_branch}, change).run();
}

}  // namespace convoy::plan
