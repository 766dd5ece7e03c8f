#include "coordinator/plan/changes/bind_statement.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/pg/quote.h"
#include "common/pg/work_table.h"
#include "coordinator/catalog/names.h"
#include "coordinator/plan/values/assignments.h"
#include "coordinator/plan/values/bind_values.h"
#include "coordinator/sql/casts.h"

namespace convoy::plan {
namespace {

using sql::Node;
using sql::Nodes;
using sql::Span;

// The places of `word` outside any CASE, less the ANDs that belong to a BETWEEN.
std::vector<size_t> places_of(Span nodes, std::string_view word) {
  std::vector<size_t> places;
  int open_cases = 0;
  bool in_between = false;
  for (size_t i = 0; i < nodes.size(); ++i) {
    open_cases += (nodes[i].is("CASE") ? 1 : 0) - (nodes[i].is("END") ? 1 : 0);
    if (open_cases > 0 || (nodes[i].is("AND") && std::exchange(in_between, false))) continue;
    in_between |= nodes[i].is("BETWEEN");
    if (nodes[i].is(word)) places.push_back(i);
  }
  return places;
}

bool is_query(Span nodes) { return !nodes.empty() && nodes[0].is_any({"SELECT", "WITH", "TABLE"}); }

void add_conjuncts(Span nodes, std::vector<Span>& conjuncts) {
  if (nodes.size() == 1 && nodes[0].is_parentheses() && !is_query(nodes[0].children)) {
    return add_conjuncts(nodes[0].children, conjuncts);
  }
  const auto ands = places_of(nodes, "AND");
  if (ands.empty() || !places_of(nodes, "OR").empty()) {
    if (!nodes.empty()) conjuncts.push_back(nodes);
    return;
  }
  size_t start = 0;
  for (const size_t at : ands) {
    add_conjuncts(nodes.subspan(start, at - start), conjuncts);
    start = at + 1;
  }
  add_conjuncts(nodes.subspan(start), conjuncts);
}

// The two sides of a condition that is one equality.
std::vector<Span> sides_of(Span nodes) {
  const auto signs = places_of(nodes, "=");
  for (const char* weaker :
       {"<", ">", "!", "OR", "NOT", "IS", "ISNULL", "NOTNULL", "ANY", "SOME", "ALL", "COLLATE"}) {
    if (!places_of(nodes, weaker).empty()) return {};
  }
  if (signs.size() != 1) return {};
  return {nodes.first(signs[0]), nodes.subspan(signs[0] + 1)};
}

void add_words_read(Span nodes, bool in_query, std::vector<std::string>& words) {
  in_query |= is_query(nodes);
  for (size_t i = 0; i < nodes.size(); ++i) {
    add_words_read(nodes[i].children, in_query, words);
    const bool is_last = i + 1 == nodes.size();
    const bool is_type = i > 0 && (nodes[i - 1].is("::") || nodes[i - 1].is("AS"));
    if (nodes[i].kind == Node::Kind::Cast && !nodes[i].type.name.empty()) {
      add_words_read(sql::parse(nodes[i].type.name), true, words);
    }
    if (nodes[i].is_name() && (in_query ? is_last || !nodes[i + 1].is(".")
                                        : is_type || (!is_last && nodes[i + 1].is_parentheses()))) {
      words.push_back(lower(nodes[i].text));
    }
  }
}

bool is_slot(const std::string& sql) {
  const auto nodes = sql::parse(sql);
  return nodes.size() == 3 && nodes[0].is("convoy_row");
}

bool is_same(Span a, Span b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const Node& x, const Node& y) {
    return x.kind == y.kind && x.type.name == y.type.name && is_same(x.children, y.children) &&
           (x.kind == Node::Kind::Field ? same_word(x.text, y.text) : x.text == y.text);
  });
}

// Whether the name at `i` stands for a value, as opposed to a type, a function or a unit of time.
bool is_operand(Span nodes, size_t i) {
  const sql::Cursor after(nodes.subspan(i + 1));
  if (after.peek().kind == Node::Kind::String || (after.peek().is("=") && after.peek(1).is(">")) ||
      (after.peek().is_parentheses() && !after.peek().spaced)) {
    return false;
  }
  return i == 0 || nodes[i - 1].kind == Node::Kind::Symbol ||
         nodes[i - 1].is_any({"SELECT",  "WHERE",    "AND",    "OR",      "NOT",  "CASE",
                              "WHEN",    "THEN",     "ELSE",   "BETWEEN", "LIKE", "ILIKE",
                              "ESCAPE",  "IN",       "FROM",   "FOR",     "ZONE", "BOTH",
                              "LEADING", "TRAILING", "PLACING"});
}

// Whether a query may give the name to a table of its own.
bool may_define(Span query, const std::string& name) {
  for (size_t i = 1; i < query.size(); ++i) {
    if ((query[i].is_name() && same_word(query[i].text, name) &&
         (i + 1 == query.size() || !query[i + 1].is("."))) ||
        (query[i - 1].is_any({"FROM", "JOIN"}) && !is_query(query[i].children) &&
         may_define(query[i].children, name))) {
      return true;
    }
  }
  return false;
}

// The names by which the columns of a MERGE's row can be meant.
enum class Sight : uint8_t { None, Qualified, Any };

class StatementBinder {
 public:
  StatementBinder(const BindingContext& context, const catalog::Table& table,
                  const DmlStatement& statement, int32_t slot_branch, Change& change)
      : context_(context),
        table_(&table),
        statement_(&statement),
        change_(&change),
        surroundings_{.table = &table, .branch = slot_branch} {}

  void run() {
    const auto& alias = statement_->alias.empty() ? table_->name : statement_->alias;
    change_->alias = pg::quote_name(alias);
    if (!statement_->whole.empty()) return bind_whole();
    auto assigned = statement_->assigned;
    for (auto& value : assigned.values) value = prepared(value);
    if (!statement_->query.empty()) return bind_query(std::move(assigned));
    if (statement_->verb == Verb::Insert) {
      return bind_values(assigned.values.empty() ? generate_assignments(*table_, *context_.fields)
                                                 : written_assignments(*table_, assigned));
    }
    surroundings_.alias = alias;
    bind_sources();
    if (statement_->verb == Verb::Update) bind_set_list(assigned);
    bind_condition(prepared(statement_->condition), assigned);
  }

 private:
  ValueBinder binder() const {
    return {*context_.session, *context_.fields, context_.uses_column_formats, *context_.plan,
            surroundings_};
  }

  // The value that a MERGE's row has under the name that starts at `i`, which is moved to its end.
  const Nodes* row_value(Span nodes, size_t& i, Sight sight) const {
    const auto is = [&](size_t at, const char* symbol) {
      return at < nodes.size() && nodes[at].is(symbol);
    };
    if (sight == Sight::None || !nodes[i].is_name() || is(i - 1, ".") || is(i - 1, "::")) {
      return nullptr;
    }
    const bool is_qualified = is(i + 1, ".") && i + 2 < nodes.size();
    if (is_qualified
            ? !same_word(nodes[i].text, statement_->row_alias)
            : sight != Sight::Any || !is_operand(nodes, i) ||
                  (!statement_->condition.empty() && table_->find(nodes[i].text) != nullptr)) {
      return nullptr;
    }
    const auto& row = statement_->row;
    for (size_t column = 0; column < row.columns.size(); ++column) {
      if (!same_word(row.columns[column].text, nodes[is_qualified ? i + 2 : i].text)) continue;
      if (is_qualified) i += 2;
      return &row.values[column];
    }
    return nullptr;
  }

  // A bare name in a subquery may be a column of the subquery's tables. The NOT EXISTS that ends
  // the query of a MERGE's INSERT is no subquery of the user's.
  Sight sight_in(const Node& group, Sight outside) const {
    const auto& query = statement_->query;
    if (!is_query(group.children) || (!query.empty() && &group == &query.back())) return outside;
    return may_define(group.children, statement_->row_alias) ? Sight::None
                                                             : std::min(outside, Sight::Qualified);
  }

  // Puts in the values of a MERGE's row, and takes the schema off the table's columns.
  Nodes prepared(Span nodes, Sight sight = Sight::Any) {
    Nodes out;
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (i + 4 < nodes.size() && nodes[i + 1].is(".") && nodes[i + 3].is(".") &&
          same_word(nodes[i].text, table_->schema) && same_word(nodes[i + 2].text, table_->name)) {
        i += 2;
        out.push_back(nodes[i]);
        out.back().spaced = true;
      } else if (const auto* value = row_value(nodes, i, sight)) {
        sql::append(
            out, sql::compose(value->size() == 1 ? "$1" : "($1)", {*value}, nodes[i].byte_offset));
      } else {
        out.push_back(nodes[i]);
        const Span inside = nodes[i].children;
        const size_t unit = i > 0 && nodes[i - 1].is("EXTRACT") && !inside.empty() ? 1 : 0;
        out.back().children.resize(unit);
        sql::append(out.back().children, prepared(inside.subspan(unit), sight_in(nodes[i], sight)));
      }
    }
    return out;
  }

  void note_fields(Span nodes) {
    for (const auto* field : fields_in(nodes)) change_->fields.push_back(field->text);
  }

  // A FROM item that has the slots, for asking the server about SQL that uses them.
  std::string empty_row() const {
    std::vector<std::string> columns;
    for (const auto& slot : context_.plan->slots) {
      columns.push_back(
          fmt::format("CAST(NULL AS {}) AS convoy_v{}", slot.type.name, columns.size() + 1));
    }
    return fmt::format("((SELECT) AS convoy_none{}) AS convoy_row", pg::joined_columns(columns));
  }

  // Whether the input row alone decides the value.
  bool is_given(const std::string& sql) const {
    if (is_slot(sql)) return true;
    if (is_volatile(*context_.session, sql::parse(sql))) return false;
    try {
      context_.session->describe(fmt::format("SELECT {} FROM {}", sql, empty_row()), {});
      return true;
    } catch (const pg::Error& error) {
      if (!error.fields.sqlstate.starts_with("42")) throw;
      return false;
    }
  }

  void bind_whole() {
    const bool reshapes =
        std::any_of(table_->columns.begin(), table_->columns.end(), [](const auto& column) {
          return column.is_uppercase || (is_number(column.type.kind) &&
                                         column.format.find_first_of("Vv") != std::string::npos);
        });
    if (statement_->verb != Verb::Delete &&
        (reshapes || (table_->is_set && table_->keys.empty()))) {
      throw sql::Error(
          statement_->byte_offset,
          fmt::format("this form of statement cannot keep the SET, UPPERCASE or FORMAT rules of {}",
                      table_->name),
          "write a plain INSERT or UPDATE, an upsert, or a MERGE of one row of values");
    }
    note_fields(statement_->whole);
    change_->whole = binder().bind_statement(statement_->whole);
    // The input row is no table of the statement, so each slot is fetched where it is needed.
    for (size_t slot = context_.plan->slots.size(); slot-- > 0;) {
      change_->whole = replace_all(change_->whole, slot_in_change(slot),
                                   fmt::format("(SELECT convoy_v{} FROM convoy_row)", slot + 1));
    }
  }

  void bind_query(sql::Insert assigned) {
    const auto query = prepared(statement_->query);
    note_fields(query);
    change_->sources = fmt::format("LATERAL ({}) AS convoy_query", binder().bind_statement(query));
    const size_t width =
        context_.session
            ->describe(
                fmt::format("SELECT convoy_query.* FROM {}, {}", empty_row(), change_->sources), {})
            .columns.size();
    std::vector<std::string> names;
    for (size_t i = 1; i <= width; ++i) {
      names.push_back(fmt::format("convoy_c{}", i));
      assigned.values.push_back(sql::compose(names.back(), {}, statement_->byte_offset));
    }
    if (names.empty()) throw sql::Error(statement_->byte_offset, "the query has no columns");
    change_->sources += fmt::format("({})", join(names));
    surroundings_.from = {
        {Node::Kind::Symbol, fmt::format("FROM {}, {}", empty_row(), change_->sources)}};
    bind_values(written_assignments(*table_, assigned));
  }

  void bind_sources() {
    const size_t at = statement_->byte_offset;
    const auto target =
        statement_->alias.empty() ? table_->sql() : table_->sql() + " AS " + change_->alias;
    auto query = sql::compose(statement_->sources.empty() ? "SELECT FROM $1" : "SELECT FROM $1, $2",
                              {sql::parse(target), sql::lower_casts(statement_->sources)}, at);
    catalog::resolve_names(*context_.session, query);
    surroundings_.from.assign(query.begin() + 1, query.end());
    const auto comma =
        std::find_if(query.begin(), query.end(), [](const Node& node) { return node.is(","); });
    if (comma != query.end()) change_->sources = sql::print(Span(comma + 1, query.end()));
  }

  void bind_values(const std::vector<Assignment>& assignments) {
    if (assignments.empty() && statement_->verb == Verb::Insert) {
      throw sql::Error(statement_->byte_offset, "the INSERT gives no column a value");
    }
    for (const auto& [column, value] : assignments) {
      note_fields(value);
      auto sql = binder().bind_value(
          *column, column->is_uppercase
                       ? sql::compose("upper(CAST(($1) AS text))", {value}, value[0].byte_offset)
                       : value);
      const bool given = is_given(sql);
      change_->values.push_back({column->name, std::move(sql), first_field(value), given});
    }
  }

  void bind_set_list(const sql::Insert& assigned) {
    bind_values(written_assignments(*table_, assigned));
    for (const auto& name : assigned.columns) {
      const auto& column = *table_->find(name.text);
      if (find_value(change_->values, column.name) != nullptr) continue;
      const bool is_view = table_->kind == 'v';
      change_->values.push_back({column.name,
                                 is_view ? "DEFAULT" : as_stored(column.default_sql, column.type),
                                 "", !is_view && !column.varies});
    }
  }

  // In `SET id = :id WHERE id = :id` the field is read twice, once with the column's precision and
  // once without. In a row that is found the two agree, and saying so lets the column be a key.
  void keep_matched_value(const catalog::Column& column, Span conjunct,
                          const sql::Insert& assigned) {
    const auto sides = sides_of(conjunct);
    const auto& match = change_->matches.back().sql;
    for (size_t i = 0; i < assigned.columns.size(); ++i) {
      const Span written = assigned.values[i];
      if (table_->find(assigned.columns[i].text) != &column ||
          std::none_of(sides.begin(), sides.end(),
                       [&](Span side) { return is_same(side, written); })) {
        continue;
      }
      for (auto& value : change_->values) {
        const bool is_read_alike = column.is_uppercase
                                       ? written.size() == 1 && written[0].kind == Node::Kind::Field
                                       : is_slot(value.sql) && is_slot(match);
        if (value.column == column.name && is_read_alike && value.sql != match) {
          value.sql = as_stored(match, column.type);
        }
      }
    }
  }

  void bind_condition(Span condition, const sql::Insert& assigned) {
    note_fields(condition);
    std::vector<Span> conjuncts;
    add_conjuncts(condition, conjuncts);
    std::vector<std::string> bound;
    for (const auto conjunct : conjuncts) {
      const auto nodes = binder().bind_condition(conjunct);
      bound.push_back(fmt::format("({})", sql::print(nodes)));
      const auto sides = sides_of(nodes);
      for (size_t i = 0; i < sides.size(); ++i) {
        const auto* column = surroundings_.find(sides[i]);
        const auto value = sql::print(sides[1 - i]);
        if (column != nullptr && find_value(change_->matches, column->name) == nullptr &&
            is_given(value)) {
          change_->matches.push_back({column->name, value, first_field(conjunct), true});
          keep_matched_value(*column, conjunct, assigned);
        }
      }
    }
    change_->condition = bound.empty() ? "true" : join(bound, " AND ");
  }

  BindingContext context_;
  const catalog::Table* table_;
  const DmlStatement* statement_;
  Change* change_;
  Surroundings surroundings_;
};

}  // namespace

void bind_statement(const BindingContext& context, const catalog::Table& table,
                    const DmlStatement& statement, int32_t slot_branch, Change& change,
                    std::vector<std::string>& words_read) {
  StatementBinder(context, table, statement, slot_branch, change).run();
  for (const auto* list : {&statement.assigned, &statement.row}) {
    for (const auto& value : list->values) add_words_read(value, false, words_read);
  }
  add_words_read(statement.condition, false, words_read);
  for (const auto* nodes : {&statement.query, &statement.sources, &statement.whole}) {
    add_words_read(*nodes, true, words_read);
  }
}

}  // namespace convoy::plan
