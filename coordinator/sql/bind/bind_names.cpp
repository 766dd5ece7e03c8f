// What a name means: a column, an alias, a value of the session, or a table that is joined for it.
#include <fmt/core.h>

#include "common/pg/quote.h"
#include "coordinator/sql/bind/binder.h"
#include "coordinator/sql/bind/titles.h"

namespace convoy::sql {
namespace {

using Kind = Type::Kind;

// `Bound::scopes` has a bit for each.
constexpr size_t deepest_scope = 62;

// `path` is a table's name, perhaps after its schema's.
bool is_called(const Range& range, std::span<const std::string> path) {
  return same_word(range.name, path.back()) && (path.size() == 1 || range.schema.empty() ||
                                                same_word(range.schema, path[path.size() - 2]));
}

const Output* find_output(const Range& range, const Expression& written) {
  const auto& name = written.path.back();
  const auto& columns = range.columns;
  for (const auto& spelling : {name, lower(name)}) {
    const auto count = std::ranges::count(columns, spelling, &Output::name);
    if (count > 1) {
      throw bind_error(written.at, "42702",
                       fmt::format("{} has two columns named {}", range.name, name));
    }
    if (count == 1) return &*std::ranges::find(columns, spelling, &Output::name);
  }
  const auto is_alike = [&](const Output& column) { return same_word(column.name, name); };
  if (std::ranges::count_if(columns, is_alike) > 1) {
    throw bind_error(written.at, "42702", name + " could mean several columns",
                     "spell it in the exact case");
  }
  const auto found = std::ranges::find_if(columns, is_alike);
  return found == columns.end() ? nullptr : &*found;
}

Bound column_node(const std::string& alias, const std::string& name, Type type, size_t depth) {
  Bound made{Bound::Kind::Column, std::move(type),
             (alias.empty() ? "" : pg::quote_name(alias) + '.') + pg::quote_name(name)};
  made.scopes = uint64_t{1} << depth;
  return made;
}

}  // namespace

Binder::Entered::Entered(Binder& binder) : scope{binder.scope_}, binder_(&binder) {
  scope.depth = scope.outer == nullptr ? 0 : scope.outer->depth + 1;
  if (scope.depth > deepest_scope) {
    throw Error(0, fmt::format("queries are nested more than {} deep", deepest_scope));
  }
  binder.scope_ = &scope;
}

std::shared_ptr<const Table> Binder::require_table(const TableName& name, size_t at,
                                                   Catalog::Use use) {
  auto table = catalog_->find_table(name, use);
  if (!table) throw BindError(at, catalog_->missing_table(name));
  reads_global_temporary_ |= table->is_global_temporary;
  return table;
}

std::string Binder::free_alias(const std::string& name) const {
  const auto is_taken = [&](const std::string& alias) {
    for (const auto* scope = scope_; scope != nullptr; scope = scope->outer) {
      if (std::ranges::count(scope->ranges, alias, &Range::alias) > 0) return true;
    }
    return false;
  };
  auto alias = lower(name);
  for (int number = 2; is_taken(alias); ++number) {
    alias = fmt::format("{}_{}", first_characters(lower(name), 12), number);
  }
  return alias;
}

// A range with no name has columns that are written with none, as those of a CHECK are.
Range& Binder::add_range(std::string name, const std::vector<Column>& columns, bool is_open) {
  Range range{.alias = name.empty() ? "" : free_alias(name), .is_open = is_open};
  range.name = std::move(name);
  for (const auto& column : columns) {
    range.columns.push_back({column.name,
                             column_node(range.alias, column.name, column.type, scope_->depth),
                             column.title, column.width});
  }
  return scope_->ranges.emplace_back(std::move(range));
}

Bound Binder::add_table(const TableReference& written, const Table& table) {
  auto& range = add_range(written.visible_name(), table.columns, table.is_open);
  if (written.alias.empty() && !table.is_global_temporary) range.schema = table.schema;
  for (auto& column : range.columns) column.value.is_stored = !table.schema.empty();
  // A view outlives the statement, and must be able to use an index that is made later.
  for (size_t i = 0; i < table.columns.size() && !is_for_view_; ++i) {
    range.columns[i].value.lacks_index = table.columns[i].lacks_index;
  }
  for (size_t i = 0; i < std::min(written.columns.size(), range.columns.size()); ++i) {
    range.columns[i].name = written.columns[i];
    range.columns[i].title.reset();
  }
  return text_node(fmt::format("{}{} AS {}", written.modifier == "ONLY" ? "ONLY " : "", table.sql(),
                               pg::quote_name(range.alias)));
}

std::optional<Bound> Binder::find_in(Scope& scope, const Expression& written) {
  const auto& name = written.path.back();
  const std::span qualifier(written.path.data(), written.path.size() - 1);
  const Output* found = nullptr;
  const Range* open = nullptr;
  for (const auto& range : scope.ranges) {
    if (!qualifier.empty() && !is_called(range, qualifier)) continue;
    if (found != nullptr && scope.prefers_first) break;
    if (range.is_open) open = &range;
    const auto* column = find_output(range, written);
    if (column != nullptr && found != nullptr && !column->value.is_same(found->value)) {
      throw bind_error(written.at, "42702", fmt::format("Column '{}' is ambiguous.", name),
                       "put its table's name before it");
    }
    if (column != nullptr) found = column;
  }
  if (found != nullptr) return found->value;
  // Teradata lets any clause of a SELECT use the aliases of its list, where no column has the name.
  for (size_t i = 0;
       qualifier.empty() && scope.items != nullptr && is_teradata() && i < scope.items->size();
       ++i) {
    const auto& item = (*scope.items)[i];
    if (!same_word(item.alias, name) || std::ranges::count(scope.expanding, &item) > 0) continue;
    scope.expanding.push_back(&item);
    auto* inner = std::exchange(scope_, &scope);
    auto meant = value(item.value);
    scope_ = inner;
    scope.expanding.pop_back();
    return meant;
  }
  if (open == nullptr) return std::nullopt;
  return column_node(qualifier.empty() ? "" : open->alias, lower(name), {}, scope.depth);
}

std::optional<Bound> Binder::find_column(const Expression& written) {
  for (auto* scope = scope_; scope != nullptr; scope = scope->outer) {
    if (scope->is_hidden) continue;
    if (auto found = find_in(*scope, written)) return found;
  }
  return std::nullopt;
}

// In Teradata, a table that is named only before a column is joined all the same.
bool Binder::join_named_table(const std::vector<std::string>& path, size_t at) {
  if (scope_ == nullptr || !scope_->joins_named_tables || !is_teradata()) return false;
  for (const auto* scope = scope_; scope != nullptr; scope = scope->outer) {
    const auto is_named = [&](const Range& range) { return is_called(range, path); };
    if (!scope->is_hidden && std::ranges::any_of(scope->ranges, is_named)) return false;
  }
  const TableReference written{.at = at,
                               .name = {path.size() > 1 ? path.end()[-2] : "", path.back()}};
  try {
    scope_->named_tables.push_back(stored_table(written));
  } catch (const BindError& error) {
    // An ErrorList that forgives a missing table must not forgive a misspelt alias.
    if (error.fields.sqlstate != "42P01") throw;
    throw BindError(at,
                    {.sqlstate = "42703",
                     .message = fmt::format(
                         "Column/Parameter '{}' does not exist: no table has that name or alias.",
                         convoy::join(path, ".")),
                     .code = 3810});
  }
  return true;
}

std::optional<Bound> Binder::session_value(const Expression& written, bool has_parentheses) {
  if (written.path.size() > 1 || written.is_quoted) return std::nullopt;
  const auto word = upper(written.path[0]);
  const auto constant = [](std::string text, Type type) {
    return pattern(std::move(text), std::move(type), {});
  };
  const auto digits =
      written.operands.empty() ? std::nullopt : parse_integer(written.operands[0].text);
  const auto scale = static_cast<int32_t>(std::min<int64_t>(digits.value_or(6), 6));
  // The server's clock stands still for a whole transaction, in which a procedure may wait.
  const auto now = [&](std::string_view function, Type type) {
    const auto clock = context_->variables != nullptr ? context_->variables->clock() : std::nullopt;
    auto text = clock ? fmt::format("CAST({} AS {})", *clock, type.sql())
                      : fmt::format("{}({})", function, type.scale);
    return constant(std::move(text), std::move(type));
  };
  if (word == "CURRENT_TIMESTAMP" || word == "LOCALTIMESTAMP") {
    return now(word, {word[0] == 'C' ? Kind::TimestampTz : Kind::Timestamp, Type::any, scale});
  }
  if (word == "CURRENT_TIME" || word == "LOCALTIME") {
    const int32_t own = digits || !is_teradata() ? scale : 0;
    return now("LOCALTIME", {Kind::Time, Type::any, own});
  }
  if (word == "CURRENT_DATE") return constant(word, {Kind::Date});
  if (has_parentheses) return std::nullopt;
  if (word == "DATE") return constant("CURRENT_DATE", {Kind::Date});
  if (word == "TIME") return now("LOCALTIME", {Kind::Time, Type::any, 0});
  if (word == "UNTIL_CHANGED") return literal("9999-12-31", {Kind::Date});
  if (word == "SESSION") return constant("pg_backend_pid()", Type::integer());
  if (is_one_of(word, {"USER", "CURRENT_USER", "SESSION_USER", "CURRENT_ROLE", "CURRENT_SCHEMA",
                       "CURRENT_CATALOG", "DATABASE"})) {
    return constant(fmt::format(R"((CAST({} AS text) COLLATE "default"))",
                                word == "DATABASE" ? "CURRENT_SCHEMA" : word),
                    text_type());
  }
  return std::nullopt;
}

Bound Binder::name(const Expression& written) {
  auto found = find_column(written);
  // In a procedure, a column hides a variable of its name.
  if (!found && context_->variables != nullptr) found = context_->variables->find(written.path);
  if (!found || found->type.is(Kind::Unknown)) {
    if (auto own = session_value(written, false)) return std::move(*own);
  }
  const std::vector qualifier(written.path.begin(), written.path.end() - 1);
  if (!found && !qualifier.empty() && join_named_table(qualifier, written.at)) {
    found = find_column(written);
  }
  if (found) return std::move(*found);
  std::vector<std::string> names;
  for (const auto* scope = scope_; scope != nullptr; scope = scope->outer) {
    for (const auto& range : scope->ranges) {
      // Only the server knows of these.
      if (is_one_of(written.path.back(), {"ctid", "xmin", "tableoid"}) &&
          (qualifier.empty() || is_called(range, qualifier))) {
        return column_node(range.alias, lower(written.path.back()), {}, scope->depth);
      }
      for (const auto& column : range.columns) names.push_back(column.name);
    }
  }
  throw bind_error(written.at, "42703",
                   fmt::format("Column {} not found.", convoy::join(written.path, ".")),
                   suggest(written.path.back(), names));
}

void Binder::add_items(const SelectItem& written, std::vector<Output>& items) {
  const auto& value_written = written.value;
  const auto& path = value_written.path;
  if (value_written.kind != Expression::Kind::Star) {
    const auto* named = &value_written;
    while (named->kind == Expression::Kind::Cast) named = named->operands.data();
    scope_->expanding.push_back(&written);
    auto bound = value(value_written);
    scope_->expanding.pop_back();
    auto name = lower(!written.alias.empty() ? written.alias
                      : named->path.empty()  ? ""
                                             : named->path.back());
    const Output* shown = nullptr;
    for (const auto& range : scope_->ranges) {
      if (!written.alias.empty() || named->kind != Expression::Kind::Name) break;
      const std::span qualifier(named->path.data(), named->path.size() - 1);
      if (!qualifier.empty() && !is_called(range, qualifier)) continue;
      if (const auto* column = find_output(range, *named)) shown = column;
    }
    if (shown != nullptr) name = shown->name;
    auto title = title_of(written, shown != nullptr ? shown->title : std::nullopt);
    const size_t width =
        shown != nullptr && named == &value_written ? shown->width : computed_width(bound);
    return items.push_back({std::move(name), std::move(bound), std::move(title), width});
  }
  if (!path.empty()) join_named_table(path, value_written.at);
  bool has_table = false;
  for (const auto& range : scope_->ranges) {
    if (!path.empty() && !is_called(range, path)) continue;
    has_table = true;
    if (range.is_open) items.push_back({"*", text_node(pg::quote_name(range.alias) + ".*")});
    if (!range.is_open) items.insert(items.end(), range.columns.begin(), range.columns.end());
  }
  if (!has_table) {
    throw bind_error(value_written.at, "42703", "there is no table for this * to stand for");
  }
}

}  // namespace convoy::sql
