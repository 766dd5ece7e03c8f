#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "coordinator/compose/load.h"
#include "coordinator/log/console.h"
#include "coordinator/survey/conclusions.h"
#include "coordinator/survey/names.h"

namespace convoy::compose {
namespace {

using Interest = survey::Evidence::Interest;
using Sign = survey::Evidence::Sign;
using Names = std::vector<std::string>;

constexpr size_t most_columns = 1600;

bool is_json(const survey::Layout& layout) {
  return layout.reader.format == RecordFormat::JsonLines;
}

class Planner {
 public:
  Planner(pg::Connection& session, const LoadRequest& request)
      : session_(&session), request_(&request) {}

  LoadPlan run() {
    find_table();
    survey::Surveyor surveyor{request_->declared,
                              {},
                              [&](const survey::Layout& layout) { return interests(layout); },
                              [&](const std::string& key) { return interests(Names{key}).at(0); }};
    for (const auto& column : plan_.columns) surveyor.columns.push_back(&column);
    for (auto& group : survey::survey_files(request_->paths, surveyor)) {
      if (group.findings.records == 0 && !group.layout.header) continue;
      plan_.records += group.findings.records;
      auto names = is_json(group.layout) ? group.findings.keys : names_of(group.layout);
      plan_.feeds.push_back({std::move(group), std::move(names)});
    }
    check_records();
    if (plan_.creates) choose_columns();
    if (plan_.feeds.empty()) add_empty_feed();
    for (auto& feed : plan_.feeds) feed.columns = columns_of(feed.names);
    find_filled();
    check_order();
    find_key();
    find_optional();
    check_options();
    choose_spellings();
    check_values();
    return std::move(plan_);
  }

 private:
  void find_table() {
    plan_.table = request_->table;
    const auto relation = catalog::find_relation(*session_, plan_.table);
    if (relation) {
      table_ = catalog::describe_table(*session_, *relation);
      plan_.table = {plan_.table.schema.empty() ? "" : relation->schema, relation->name};
      for (const auto* column : table_.insertable_columns()) plan_.columns.push_back(*column);
      for (const auto& column : plan_.columns) column_names_.push_back(column.name);
      return;
    }
    try {
      if (!request_->creates) catalog::require_table(*session_, plan_.table);
      if (!plan_.table.schema.empty()) {
        plan_.table.schema = catalog::require_schema(*session_, plan_.table.schema);
      }
    } catch (const pg::Error& error) {
      if (error.fields.sqlstate != "42P01") throw;
      throw Failure("there is no table " + plan_.table.describe(),
                    error.hint.starts_with("did you") ? error.hint + " Or add --create to make it"
                                                      : "add --create to make it from the file");
    }
    plan_.creates = true;
    plan_.table.name = lower(plan_.table.name);
    for (const auto& [column, type] : request_->types) {
      types_[survey::key_of(column)] = type_named(type);
    }
  }

  // The server spells the name, so that none of the user's text goes into SQL unread.
  ValueType type_named(const std::string& text) const {
    const auto nodes = sql::parse(text);
    const bool is_name = std::ranges::all_of(nodes, [](const sql::Node& node) {
      return node.is_name() || node.is(".") ||
             (node.kind == sql::Node::Kind::Group && sql::count_nodes(node.children) <= 3);
    });
    try {
      if (is_name && !session_->run("SELECT to_regtype($1)", {text}).front().is_null(0)) {
        const auto found =
            session_->describe(fmt::format("SELECT NULL::{}", sql::print(nodes)), {});
        return catalog::describe_type(*session_, found.columns.at(0), found.column_modifiers.at(0));
      }
    } catch (const pg::Error& error) {
      if (!error.fields.sqlstate.starts_with("42") && !error.refuses_row()) throw;
    }
    throw usage_failure("--type: there is no type " + show_value(text));
  }

  // Without a header, those of the table in order. A field with no name is left out.
  Names names_of(const survey::Layout& layout) const {
    auto names = request_->declared.names;
    const bool is_declared = !names.empty();
    if (!is_declared && layout.header) names = layout.header->fields;
    const auto is_unknown = [](const auto& column) { return !column; };
    if (!is_declared && !plan_.creates &&
        std::ranges::all_of(survey::match_names(names, column_names_), is_unknown)) {
      names = column_names_;
      if (request_->mode == Mode::Delete && layout.width < names.size()) names = key_names();
    }
    names.resize(layout.width);
    return names;
  }

  std::vector<std::optional<size_t>> columns_of(Names names) const {
    // A new table has a column for each field that has a name or a value.
    if (plan_.creates) names = survey::tidy_names(names);
    return survey::match_names(names, column_names_);
  }

  std::vector<Interest> interests(const Names& names) const {
    std::vector<Interest> wanted;
    if (!plan_.creates) {
      for (const auto& column : columns_of(names)) {
        wanted.push_back(column ? survey::interest_in(plan_.columns[*column].type)
                                : Interest::None);
      }
      return wanted;
    }
    for (const auto& name : survey::tidy_names(names)) {
      const auto declared = types_.find(survey::key_of(name));
      wanted.push_back(declared == types_.end() ? Interest::Type
                                                : survey::interest_in(declared->second));
    }
    return wanted;
  }
  std::vector<Interest> interests(const survey::Layout& layout) const {
    return interests(names_of(layout));
  }

  bool gives_up_early() const { return !request_->max_errors && !request_->lists_rejects; }
  static bool is_nearly_all(int64_t bad, int64_t records) {
    return bad >= 2 && bad * 10 >= records * 9;
  }

  void check_records() const {
    const auto files =
        request_->paths.size() == 1 ? printable(request_->paths[0]) + " has" : "the files have";
    if (plan_.records == 0 && request_->mode == Mode::Replace && !request_->allows_empty) {
      throw Failure(
          fmt::format("{} no rows, so {} is left as it is", files, plan_.table.describe()),
          "to empty the table all the same, add --allow-empty");
    }
    for (const auto& [group, names, columns, spellings] : plan_.feeds) {
      const auto& found = group.findings;
      const bool is_void = names.empty() && found.records > 0;
      if (is_void || (gives_up_early() && is_nearly_all(found.malformed, plan_.records))) {
        throw Failure(
            found.malformed == 0
                ? printable(group.paths[0]) + ": its objects have no keys"
                : fmt::format("{} of {} are malformed, so nothing was loaded; the first is {}",
                              log::with_commas(found.malformed),
                              log::counted(plan_.records, "record"), found.first_malformed),
            is_json(group.layout)
                ? "JSON Lines has one whole object on each line"
                : "--delimiter, --quote, --escape and --skip say how the file is laid out");
      }
      if (!is_json(group.layout)) check_width(group, names);
    }
  }

  // Fields that go by position must be as many as their columns, but for empty ones at the end.
  void check_width(const survey::Group& group, const Names& names) const {
    const auto& layout = group.layout;
    const auto& declared = request_->declared.names;
    const bool by_header =
        layout.header && std::ranges::mismatch(names, layout.header->fields).in1 != names.begin();
    if (declared.empty() && (plan_.creates || by_header)) return;
    const size_t expected = !declared.empty() ? declared.size()
                            : request_->mode == Mode::Delete && layout.width < column_names_.size()
                                ? key_names().size()
                                : column_names_.size();
    size_t used = layout.width;
    while (used > expected && group.findings.fields[used - 1][Sign::Value] == 0) --used;
    if (used == expected) return;
    throw usage_failure(
        fmt::format("{} has {} in a row, and {} {}", printable(group.paths[0]),
                    log::counted(static_cast<int64_t>(used), "field"),
                    declared.empty() ? "no header that names a column of " +
                                           plan_.table.describe() + ", which has"
                                     : "--columns names",
                    expected),
        fmt::format(
            "name each field with --columns, and leave one out with -, or give the --delimiter{}",
            plan_.creates ? "" : "; the table has " + join(column_names_)));
  }

  void choose_columns() {
    std::vector<survey::Evidence> evidence;
    for (const auto& feed : plan_.feeds) {
      const auto tidy = survey::tidy_names(feed.names);
      for (size_t i = 0; i < tidy.size(); ++i) {
        const auto& seen = feed.group.findings.fields[i];
        const bool is_unused = feed.names[i] == "-" && !request_->declared.names.empty();
        if (is_unused || (trim(feed.names[i]).empty() && seen[Sign::Value] == 0)) continue;
        const size_t place = std::ranges::find(column_names_, tidy[i]) - column_names_.begin();
        if (place < evidence.size()) {
          evidence[place] += seen;
        } else {
          column_names_.push_back(tidy[i]);
          evidence.push_back(seen);
        }
      }
    }
    if (evidence.empty() || evidence.size() > most_columns) {
      throw Failure(fmt::format("a table cannot be made from {} columns", evidence.size()),
                    evidence.empty() ? "the input is empty" : "is the --delimiter right?");
    }
    for (size_t i = 0; i < evidence.size(); ++i) {
      const auto declared = types_.find(survey::key_of(column_names_[i]));
      auto type = declared != types_.end() ? declared->second : survey::type_for(evidence[i]);
      const bool has_date_format =
          std::ranges::any_of(request_->date_spellings, [&](const auto& entry) {
            return !entry.first.empty() &&
                   survey::key_of(entry.first) == survey::key_of(column_names_[i]);
          });
      if (has_date_format && declared == types_.end() && !is_temporal(type.kind)) {
        type = type.kind == TypeKind::Numeric ? ValueType{TypeKind::Timestamp, -1, "timestamp"}
                                              : ValueType{TypeKind::Date, -1, "date"};
      }
      plan_.columns.push_back({column_names_[i], std::move(type)});
    }
  }

  // Whatever lines the files have are no rows.
  void add_empty_feed() {
    Feed feed{{request_->paths,
               {{.charset = request_->declared.charset}, column_names_.size(), INT32_MAX}},
              column_names_};
    feed.group.findings.fields.resize(column_names_.size());
    plan_.feeds.push_back(std::move(feed));
    plan_.is_void = true;
  }

  // Where only their order tells fields apart, it must be the same in all files.
  void check_order() const {
    const auto is_by_order = [&](const Feed& feed) {
      std::set<std::string> keys;
      for (const auto& name : feed.names) {
        if (const auto key = survey::key_of(name); !key.empty() && !keys.insert(key).second) {
          return true;
        }
      }
      return !is_json(feed.group.layout) && !feed.group.layout.header;
    };
    const auto unnamed = std::ranges::find_if(plan_.feeds, is_by_order);
    for (const auto& feed : plan_.feeds) {
      if (unnamed == plan_.feeds.end() ||
          is_json(feed.group.layout) != is_json(unnamed->group.layout) ||
          (unnamed->group.layout.header || is_json(feed.group.layout)
               ? feed.names == unnamed->names
               : feed.columns == unnamed->columns)) {
        continue;
      }
      throw usage_failure(
          fmt::format("{} has its fields in another order than {} seems to, and only their order "
                      "tells those apart",
                      printable(feed.group.paths[0]), printable(unnamed->group.paths[0])),
          "name the fields with --columns, or load the files separately");
    }
  }

  Names names_at(const std::vector<size_t>& columns) const {
    Names names;
    for (const size_t column : columns) names.push_back(column_names_[column]);
    return names;
  }

  void find_filled() {
    for (const auto& feed : plan_.feeds) {
      std::vector<size_t> filled;
      for (const auto& column : feed.columns) {
        if (column) filled.push_back(*column);
      }
      std::ranges::sort(filled);
      const auto path = printable(feed.group.paths[0]);
      if (filled.empty()) {
        throw usage_failure(fmt::format("{} has no column of {}", path, plan_.table.describe()),
                            fmt::format("it has {}; the table has {}", printable(join(feed.names)),
                                        join(column_names_)));
      }
      if (!plan_.filled.empty() && filled != plan_.filled) {
        throw usage_failure(fmt::format("{} has the columns {}, and {} has {}",
                                        printable(plan_.feeds[0].group.paths[0]),
                                        join(names_at(plan_.filled)), path, join(names_at(filled))),
                            "load them separately");
      }
      plan_.filled = std::move(filled);
    }
    const bool only_inserts = request_->mode == Mode::Append || request_->mode == Mode::Replace;
    for (size_t i = 0; only_inserts && plan_.records > 0 && !table_.has_before_trigger &&
                       i < plan_.columns.size();
         ++i) {
      const auto& column = plan_.columns[i];
      if (column.not_null && column.default_sql == "NULL" && !is_filled(i)) {
        throw usage_failure(
            fmt::format("the input has no column {}, which is NOT NULL and has no default",
                        column.name),
            fmt::format("it has {}; --columns gives its fields other names",
                        printable(join(plan_.feeds[0].names))));
      }
    }
  }

  bool is_filled(size_t column) const { return std::ranges::binary_search(plan_.filled, column); }

  size_t column_named(const std::string& name, std::string_view option) const {
    if (const auto column = survey::match_names({name}, column_names_)[0]) return *column;
    throw usage_failure(
        fmt::format("{}: {} has no column {}", option, plan_.table.describe(), printable(name)),
        suggest(name, column_names_, "it has " + join(column_names_)));
  }

  // The primary key; in a table from Teradata that is the only unique one.
  Names key_names() const {
    if (!request_->key.empty()) return request_->key;
    return !table_.primary_key.empty() || table_.keys.size() != 1 ? table_.primary_key
                                                                  : table_.keys[0];
  }

  void find_key() {
    const auto mode = request_->mode;
    const bool needs_key = mode != Mode::Append && mode != Mode::Replace;
    if (!needs_key && !plan_.creates) return;
    for (const auto& name : key_names()) {
      const size_t column = column_named(name, "--key");
      if (!is_filled(column)) {
        throw usage_failure("the input lacks the key's column " + column_names_[column]);
      }
      if (std::ranges::count(plan_.key, column) == 0) plan_.key.push_back(column);
    }
    if (needs_key && plan_.key.empty()) {
      throw usage_failure(plan_.table.describe() + " has no primary key",
                          "say with --key which columns identify a row");
    }
    if (mode == Mode::Update && plan_.key.size() == plan_.filled.size()) {
      throw usage_failure("the input has no column to update, besides the key");
    }
  }

  void find_optional() {
    const auto mode = request_->mode;
    for (const size_t column : plan_.filled) {
      const bool is_lacking = std::ranges::any_of(plan_.feeds, [&](const Feed& feed) {
        const auto& found = feed.group.findings;
        const size_t field = std::ranges::find(feed.columns, column) - feed.columns.begin();
        return is_json(feed.group.layout) &&
               found.fields[field][Sign::JsonKey] < found.records - found.malformed;
      });
      const bool has_default = !is_one_of(plan_.columns[column].default_sql, {"", "NULL"});
      const bool is_updated = (mode == Mode::Upsert || mode == Mode::Update) &&
                              std::ranges::count(plan_.key, column) == 0;
      if (is_lacking && mode != Mode::Delete && (is_updated || has_default)) {
        plan_.optional.push_back(column);
      }
    }
  }

  void check_options() const {
    const auto check = [&](const auto& by_column, std::string_view option) {
      for (const auto& entry : by_column) {
        if (!entry.first.empty()) column_named(entry.first, option);
      }
    };
    check(request_->date_spellings, "--date-format");
    check(request_->number_spellings, "--decimal-mark");
    check(request_->types, "--type");
  }

  std::optional<Spelling> declared_spelling(size_t column) const {
    const auto interest = survey::interest_in(plan_.columns[column].type);
    std::optional<Spelling> spelling;
    for (const auto& [name, given] :
         interest == Interest::Dates ? request_->date_spellings : request_->number_spellings) {
      if (name.empty() || column_named(name, "") == column) spelling = given;
    }
    return interest == Interest::None ? std::nullopt : spelling;
  }

  // Files with the same header and separator are taken to be from one source.
  void choose_spellings() {
    const auto source_of = [](const Feed& feed) {
      return std::pair(feed.names, feed.group.layout.reader.dialect.delimiter);
    };
    std::map<std::pair<Names, std::string>, std::vector<survey::Evidence>> sources;
    bool has_decimal_commas = false;
    for (const auto& feed : plan_.feeds) {
      const auto& fields = feed.group.findings.fields;
      const auto [entry, is_new] = sources.try_emplace(source_of(feed), fields);
      for (size_t i = 0; i < fields.size(); ++i) {
        if (!is_new) entry->second[i].add_file(fields[i]);
        has_decimal_commas |= fields[i][Sign::CommaOnly] > 0 && feed.columns[i] &&
                              is_number(plan_.columns[feed.columns[i].value_or(0)].type.kind);
      }
    }
    for (auto& feed : plan_.feeds) {
      choose_spellings(feed, sources.at(source_of(feed)), has_decimal_commas);
    }
  }

  void choose_spellings(Feed& feed, const std::vector<survey::Evidence>& fields,
                        bool has_decimal_commas) const {
    const auto count_with = [&](Interest interest, std::initializer_list<Sign> signs) {
      size_t count = 0;
      for (size_t i = 0; i < fields.size(); ++i) {
        count += feed.columns[i] &&
                 survey::interest_in(plan_.columns[feed.columns[i].value_or(0)].type) == interest &&
                 std::ranges::any_of(signs, [&](Sign sign) { return fields[i][sign] > 0; });
      }
      return count;
    };
    const bool doubts_points =
        has_decimal_commas || (feed.group.layout.reader.dialect.delimiter == ";" &&
                               count_with(Interest::Numbers, {Sign::PointOnly}) == 0);
    const size_t numbers = count_with(
        Interest::Numbers, {Sign::PointOnly, Sign::CommaOnly, Sign::OpenPoint, Sign::OpenComma});
    const size_t dates =
        count_with(Interest::Dates, {Sign::FancyDate, Sign::ShortYear, Sign::Serial});
    feed.spellings.resize(fields.size());
    for (size_t i = 0; i < fields.size(); ++i) {
      const auto place = feed.columns[i];
      if (!place || !is_used(*place)) continue;
      const auto& column = plan_.columns[*place];
      const bool is_date = survey::interest_in(column.type) == Interest::Dates;
      feed.spellings[i] = survey::spelling_for(
          fields[i], {column.name, column.type, declared_spelling(*place), !column.format.empty(),
                      doubts_points, (is_date ? dates : numbers) == 1});
    }
  }

  bool is_used(size_t column) const {
    return request_->mode != Mode::Delete || std::ranges::count(plan_.key, column) > 0;
  }

  void check_values() const {
    for (const auto& feed : plan_.feeds) {
      for (size_t i = 0; gives_up_early() && i < feed.columns.size(); ++i) {
        const auto& seen = feed.group.findings.fields[i];
        const auto place = feed.columns[i];
        if (!place || !is_used(*place) || !is_nearly_all(seen[Sign::Misfit], plan_.records)) {
          continue;
        }
        const auto& column = plan_.columns[*place];
        if (plan_.creates || column.type.kind == TypeKind::Other || !column.format.empty() ||
            declared_spelling(*place)) {
          continue;
        }
        const auto& [where, value] = seen.example(Sign::Misfit);
        throw Failure(
            fmt::format("in {} of {}, column {} is not a valid {}, so nothing was loaded; the "
                        "first is {} at {}",
                        log::with_commas(seen[Sign::Misfit]), log::counted(plan_.records, "row"),
                        column.name, column.type.name, value, where),
            feed.group.layout.header || is_json(feed.group.layout)
                ? survey::interest_in(column.type) == Interest::Dates
                      ? "--date-format and --null say how dates are written"
                      : "if that stands for no value, say so with --null; if it has a unit, remove "
                        "that"
                : "if the fields are in another order than the table's columns, name them with "
                  "--columns");
      }
    }
  }

  pg::Connection* session_;
  const LoadRequest* request_;
  catalog::Table table_;
  std::map<std::string, ValueType> types_;  // By `key_of`.
  Names column_names_;
  LoadPlan plan_;
};

}  // namespace

LoadPlan plan_load(pg::Connection& session, const LoadRequest& request) {
  return Planner(session, request).run();
}

}  // namespace convoy::compose
