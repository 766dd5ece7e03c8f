#include "coordinator/frontends/one_line/load/destination.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "common/formats/names.h"
#include "common/take.h"

namespace convoy::one_line {
namespace {

// The server spells the name, so that none of the user's text goes into SQL unread.
ValueType type_named(pg::Connection& session, const std::string& text) {
  const auto nodes = sql::tokenize(text);
  const bool is_name = std::ranges::all_of(nodes, [](const sql::Token& node) {
    return node.is_name() || node.is(".") ||
           (node.kind == sql::Token::Kind::Group && sql::count_tokens(node.children) <= 3);
  });
  try {
    if (is_name && !session.run("SELECT to_regtype($1)", {text}).front().is_null(0)) {
      const auto found = session.describe(fmt::format("SELECT NULL::{}", sql::print(nodes)), {});
      return catalog::describe_type(session, found.columns.at(0), found.column_modifiers.at(0));
    }
  } catch (const pg::Error& error) {
    if (!error.fields.sqlstate.starts_with("42") && !error.refuses_row()) throw;
  }
  throw usage_failure("--type: there is no type " + show_value(text));
}

// Options name a field as its file does. One with no name of its own goes by that which a new table
// would give it: column3, or note_2.
std::optional<size_t> find_field(const Names& names, const std::string& field) {
  if (const auto found = match_names({field}, names, Symbols::MustAgree)[0]) return found;
  const size_t place = [&] {
    const auto tidy = tidy_names(names);
    return std::ranges::find(tidy, field) - tidy.begin();
  }();
  const bool is_unnamed = place < names.size() && (trim(names[place]).empty() ||
                                                   std::ranges::count(names, names[place]) > 1);
  return is_unnamed ? std::optional(place) : std::nullopt;
}

// The value for this very column, if there is one.
template <class T>
std::optional<T> own_value(const ByColumn<T>& values, const std::string& column,
                           const Names& columns) {
  for (const auto& [name, value] : values) {
    if (name.empty()) continue;
    const auto place = match_names({name}, columns)[0];
    if (place && columns[*place] == column) return value;
  }
  return std::nullopt;
}

template <class T>
std::optional<T> value_for(const ByColumn<T>& values, const std::string& column,
                           const Names& columns) {
  if (const auto own = own_value(values, column, columns)) return own;
  return values.contains("") ? std::optional(values.at("")) : std::nullopt;
}

constexpr std::string_view origin_start = "Made by Convoy: the field ";
constexpr std::string_view origin_end = ", format 1";

std::optional<std::string_view> origin_of(const catalog::Column& column) {
  std::string_view text = column.comment;
  if (!take(text, origin_start) || !text.ends_with(origin_end)) return std::nullopt;
  return text.substr(0, text.size() - origin_end.size());
}

}  // namespace

std::string origin_comment(const std::string& field, const std::string& column) {
  return loses_meaning(field, column) ? fmt::format("{}{}{}", origin_start, trim(field), origin_end)
                                      : "";
}

Destination::Destination(pg::Connection& session, const LoadRequest& request)
    : request_(&request), name_(request.table) {
  if (const auto relation = catalog::find_relation(session, name_)) {
    table_ = catalog::describe_table(session, *relation);
    name_ = {name_.schema.empty() ? "" : relation->schema, relation->name};
    std::vector<catalog::Column> columns;
    for (const auto* column : table_.insertable_columns()) columns.push_back(*column);
    adopt(std::move(columns));
    return;
  }
  if (!request.creates) {
    const auto nearest = catalog::nearest_table(session, name_);
    throw Failure("there is no table " + name_.describe(),
                  nearest ? fmt::format("did you mean {}? Or add --create to make it", *nearest)
                          : "add --create to make it from the file");
  }
  if (!name_.schema.empty()) name_.schema = catalog::require_schema(session, name_.schema);
  is_new_ = true;
  name_.name = lower(name_.name);
  for (const auto& [column, type] : request.types) types_[column] = type_named(session, type);
  if (const auto& column = request.declared.json.object_field; !column.empty() && types_.empty()) {
    types_[column] = {TypeKind::Other, -1, "jsonb"};
  }
}

void Destination::know_fields(const std::vector<Feed>& feeds) {
  std::set<std::string> fields;
  for (const auto& feed : feeds) fields.insert(feed.names.begin(), feed.names.end());
  std::ranges::copy_if(fields, std::back_inserter(vague_fields_), [&](const std::string& field) {
    return loses_meaning(field, tidy_names({field})[0]);
  });
}

void Destination::adopt(std::vector<catalog::Column> columns) {
  columns_ = std::move(columns);
  for (const auto& column : columns_) {
    if (!is_new_ && origin_of(column)) {
      columns_with_origins_.emplace(key_of(column.name), column_names_.size());
    }
    column_names_.push_back(column.name);
  }
}

// The column that has this field's name, but was made for a rival of it.
std::optional<size_t> Destination::column_of_rival(const std::string& field) const {
  if (columns_with_origins_.empty()) return std::nullopt;
  const auto [first, last] = columns_with_origins_.equal_range(key_of(tidy_names({field})[0]));
  for (auto entry = first; entry != last; ++entry) {
    const auto& column = columns_[entry->second];
    if (field != column.name && are_rivals(field, origin_of(column).value())) return entry->second;
  }
  return std::nullopt;
}

sniff::Expected Destination::expected() const {
  sniff::Expected expected;
  if (is_new_) return expected;
  for (const auto& column : columns_) {
    const auto interest = sniff::interest_in(column.type);
    expected.columns.push_back({column.name, interest == sniff::Evidence::Interest::Numbers ||
                                                 interest == sniff::Evidence::Interest::Dates});
  }
  expected.other_names = request_->ignored_fields;
  for (const auto& [field, column] : request_->renames) expected.other_names.push_back(field);
  return expected;
}

Names Destination::names_of(const sniff::Layout& layout, const Names& keys) const {
  if (layout.has_named_fields()) {
    const auto& column = layout.reader.json.object_field;
    return column.empty() ? keys : Names{column};
  }
  auto names = request_->declared.names.empty() ? layout.names : request_->declared.names;
  const auto has_column = [&] {
    // A header of rivals must not fill by position the columns that it may not fill by name.
    const auto is_rival = [&](const auto& name) { return column_of_rival(name).has_value(); };
    return !names.empty() &&
           (std::ranges::any_of(columns_of(names), &std::optional<size_t>::has_value) ||
            std::ranges::any_of(names, is_rival));
  };
  if (request_->declared.names.empty() && !is_new_ && !has_column()) {
    names = request_->mode == Mode::Delete && layout.width < column_names_.size() ? key_names()
                                                                                  : column_names_;
  }
  names.resize(layout.width);
  return names;
}

std::vector<bool> Destination::find_ignored(const Names& names) const {
  std::vector<bool> is_ignored(names.size());
  for (const auto& field : request_->ignored_fields) {
    if (const auto place = find_field(names, field)) is_ignored[*place] = true;
  }
  for (size_t i = 0; !request_->declared.names.empty() && i < names.size(); ++i) {
    if (names[i] == "-") is_ignored[i] = true;
  }
  for (const auto& column : table_.columns) {
    if (std::ranges::count(column_names_, column.name) > 0) continue;
    if (const auto place = find_field(names, column.name)) is_ignored[*place] = true;
  }
  return is_ignored;
}

// What the columns of these fields are to be called. Empty for those that are ignored.
Names Destination::wanted_names(Names names) const {
  const auto is_ignored = find_ignored(names);
  const auto given = names;
  for (const auto& [field, column] : request_->renames) {
    const auto place = find_field(given, field);
    if (place) names[*place] = is_new_ ? column : column_names_[column_named(column, "--rename")];
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (is_ignored[i]) names[i].clear();
  }
  auto with_rivals = names;
  std::ranges::copy_if(
      vague_fields_, std::back_inserter(with_rivals), [&](const std::string& field) {
        return std::ranges::count(given, field) == 0 &&
               std::ranges::any_of(names,
                                   [&](const auto& name) { return are_rivals(name, field); });
      });
  // A field with no name goes to the column that a new table would have for it, such as column3.
  const auto tidy = tidy_names(with_rivals);
  for (size_t i = 0; i < names.size(); ++i) {
    if (!is_ignored[i] && (is_new_ || trim(names[i]).empty())) names[i] = tidy[i];
  }
  return names;
}

std::vector<std::optional<size_t>> Destination::columns_of(const Names& names) const {
  auto wanted = wanted_names(names);
  for (auto& name : wanted) {
    const auto barred = column_of_rival(name);
    if (!barred) continue;
    // It may have a column of its own, such as price_euro.
    auto others = column_names_;
    others.erase(others.begin() + static_cast<ptrdiff_t>(*barred));
    const auto own = match_names({name}, others)[0];
    name = own ? others[*own] : "";
  }
  Names kept;
  std::ranges::copy_if(wanted, std::back_inserter(kept),
                       [](const auto& name) { return !name.empty(); });
  const auto matches = match_names(kept, column_names_);
  std::vector<std::optional<size_t>> columns;
  for (auto match = matches.begin(); const auto& name : wanted) {
    const auto column = name.empty() ? std::nullopt : *match++;
    columns.push_back(is_new_ && column && column_names_[*column] != name ? std::nullopt : column);
  }
  return columns;
}

sniff::DeclaredNotation Destination::declared_for(const std::string& column,
                                                  const Names& columns) const {
  const auto& request = *request_;
  return {value_for(request.date_spellings, column, columns),
          own_value(request.date_spellings, column, columns).has_value(),
          value_for(request.number_spellings, column, columns),
          value_for(request.are_hundredths, column, columns),
          value_for(request.last_years, column, columns)};
}

std::vector<sniff::Target> Destination::targets_of(const Names& names) const {
  std::vector<sniff::Target> targets;
  if (is_new_) {
    const auto columns = wanted_names(names);
    for (const auto& name : columns) {
      targets.push_back(
          {name, own_value(types_, name, columns), false, declared_for(name, columns)});
    }
    return targets;
  }
  const auto key = request_->mode == Mode::Delete ? match_names(key_names(), column_names_)
                                                  : std::vector<std::optional<size_t>>();
  for (const auto& place : columns_of(names)) {
    auto& target = targets.emplace_back();
    if (!place || (request_->mode == Mode::Delete && std::ranges::count(key, place) == 0)) continue;
    const auto& column = columns_[*place];
    target = {column.name, column.type, !column.format.empty(),
              declared_for(column.name, column_names_)};
  }
  return targets;
}

void Destination::check_options(const std::vector<Feed>& feeds) const {
  const auto check_columns = [&](const auto& by_column, std::string_view option) {
    for (const auto& entry : by_column) {
      if (!entry.first.empty()) column_named(entry.first, option);
    }
  };
  check_columns(request_->date_spellings, "--date-format");
  check_columns(request_->number_spellings, "--decimal-mark");
  check_columns(request_->are_hundredths, "--percent");
  check_columns(request_->last_years, "--last-year");
  check_columns(request_->types, "--type");
  // A scheduled load may well rename or ignore a field that today's file lacks, but a slip in
  // the option would go into a new table for good.
  if (!is_new_) return;
  const auto check_field = [&](const std::string& field, std::string_view option) {
    if (std::ranges::any_of(
            feeds, [&](const Feed& feed) { return find_field(feed.names, field).has_value(); })) {
      return;
    }
    throw usage_failure(
        fmt::format("{}: the input has no field {}", option, show_value(field)),
        suggest(field, feeds[0].names, "it has " + printable(join(feeds[0].names))));
  };
  for (const auto& [field, column] : request_->renames) check_field(field, "--rename");
  for (const auto& field : request_->ignored_fields) check_field(field, "--ignore");
}

Names Destination::key_names() const {
  if (!request_->key.empty()) return request_->key;
  return !table_.primary_key.empty() || table_.keys.size() != 1 ? table_.primary_key
                                                                : table_.keys[0];
}

size_t Destination::column_named(const std::string& name, std::string_view option) const {
  if (const auto column = match_names({name}, column_names_)[0]) return *column;
  throw usage_failure(
      fmt::format("{}: {} has no column {}", option, name_.describe(), printable(name)),
      suggest(name, column_names_, "it has " + join(column_names_)));
}

}  // namespace convoy::one_line
