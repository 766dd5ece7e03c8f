#include <fmt/core.h>

#include <algorithm>

#include "coordinator/frontends/one_line/load/checks.h"
#include "coordinator/frontends/one_line/load/new_columns.h"
#include "coordinator/frontends/one_line/load/questions.h"

namespace convoy::one_line {
namespace {

using Sign = sniff::Evidence::Sign;

class Planner {
 public:
  Planner(pg::Connection& session, const LoadRequest& request)
      : request_(&request),
        destination_(session, request),
        plan_{destination_.name(), destination_.is_new()} {}

  LoadPlan run() {
    auto doubts = read_files();
    check_records(plan_, *request_, destination_);
    if (plan_.creates) {
      destination_.know_fields(plan_.feeds);
      destination_.adopt(choose_columns(plan_.feeds, destination_));
    }
    plan_.columns = destination_.columns();
    if (plan_.feeds.empty()) add_empty_feed();
    for (auto& feed : plan_.feeds) feed.columns = destination_.columns_of(feed.names);
    destination_.check_options(plan_.feeds);
    ask_what_is_open(plan_, *request_, destination_, std::move(doubts));
    find_filled();
    check_order(plan_);
    check_rivals(plan_, *request_);
    find_key();
    find_optional();
    for (auto& feed : plan_.feeds) choose_notations(feed);
    check_values(plan_, *request_, destination_);
    choose_charset();
    return std::move(plan_);
  }

 private:
  std::vector<sniff::Doubt> read_files() {
    const sniff::Sniffer sniffer{
        request_->declared, destination_.expected(),
        [&](const sniff::Layout& layout, const Names& keys) {
          return destination_.targets_of(destination_.names_of(layout, keys));
        }};
    auto [groups, doubts] = sniff::sniff_files(request_->paths, sniffer);
    for (auto& group : groups) {
      if (group.findings.records == 0 && group.layout.header.empty() &&
          group.layout.names.empty()) {
        continue;
      }
      plan_.records += group.findings.records;
      auto names = destination_.names_of(group.layout, group.findings.keys);
      plan_.feeds.push_back({std::move(group), std::move(names)});
    }
    return doubts;
  }

  // Whatever lines the files have are no rows.
  void add_empty_feed() {
    const auto& names = destination_.column_names();
    Feed feed{{request_->paths, {{.charset = request_->declared.charset}, names.size(), INT32_MAX}},
              names};
    feed.group.findings.fields.resize(names.size());
    feed.group.readings.resize(names.size());
    plan_.feeds.push_back(std::move(feed));
    plan_.is_void = true;
  }

  Names names_at(const std::vector<size_t>& columns) const {
    Names names;
    for (const size_t column : columns) names.push_back(destination_.column_names()[column]);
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
                                        join(destination_.column_names())));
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
    for (size_t i = 0; only_inserts && plan_.records > 0 &&
                       !destination_.table().has_before_trigger && i < plan_.columns.size();
         ++i) {
      const auto& column = plan_.columns[i];
      if (column.not_null && column.default_sql == "NULL" && !is_filled(i)) {
        throw usage_failure(
            fmt::format("the input has no column {}, which is NOT NULL and has no default",
                        column.name),
            fmt::format("it has {}; --rename and --columns give its fields other names",
                        printable(join(plan_.feeds[0].names))));
      }
    }
  }

  bool is_filled(size_t column) const { return std::ranges::binary_search(plan_.filled, column); }

  void find_key() {
    const auto mode = request_->mode;
    const bool needs_key = mode != Mode::Append && mode != Mode::Replace;
    if (!needs_key && !plan_.creates) return;
    for (const auto& name : destination_.key_names()) {
      const size_t column = destination_.column_named(name, "--key");
      if (!is_filled(column)) {
        throw usage_failure("the input lacks the key's column " +
                            destination_.column_names()[column]);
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
        return feed.group.layout.is_json() && feed.group.layout.reader.json.object_field.empty() &&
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

  // A file's reading of a field is void if other files have given a new column another type.
  void choose_notations(Feed& feed) const {
    feed.notations.resize(feed.names.size());
    for (size_t i = 0; i < feed.names.size(); ++i) {
      const auto column = feed.columns[i];
      auto& reading = feed.group.readings[i];
      if (!column || reading.interest != sniff::interest_in(plan_.columns[*column].type)) {
        reading = {};
      }
      feed.notations[i] = reading.chosen();
    }
  }

  // A job keeps its rejects in its own encoding, so it takes on the one that all files declare.
  void choose_charset() {
    const auto& marked = plan_.feeds[0].group.layout.marked_charset;
    const bool is_common = std::ranges::all_of(
        plan_.feeds, [&](const Feed& feed) { return feed.group.layout.marked_charset == marked; });
    plan_.charset =
        request_->declared.charset.empty() && is_common ? marked : request_->declared.charset;
  }

  const LoadRequest* request_;
  Destination destination_;
  LoadPlan plan_;
};

}  // namespace

LoadPlan plan_load(pg::Connection& session, const LoadRequest& request) {
  return Planner(session, request).run();
}

}  // namespace convoy::one_line
