#include "worker/changes/outcomes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "common/pg/error_table.h"
#include "common/pg/ledger.h"
#include "common/pg/quote.h"

namespace convoy::changes {
namespace {

constexpr size_t most_pending = 500;

// SQL for a number that depends on `convoy_change`.
std::string by_change(const Scene& scene, const std::function<size_t(const Change&)>& number) {
  std::vector<std::string> numbers;
  for (const auto& change : scene.plan->changes.changes) {
    numbers.push_back(std::to_string(number(change)));
  }
  return fmt::format("(ARRAY[{}])[convoy_change + 1]", join(numbers));
}

std::string line_number() {
  return fmt::format("convoy_place & {}", (int64_t{1} << pg::line_bits) - 1);
}

std::vector<pg::ErrorValue> named(const std::vector<std::string>& columns,
                                  const std::vector<std::string>& values) {
  std::vector<pg::ErrorValue> pairs;
  pairs.reserve(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) pairs.push_back({columns[i], values.at(i)});
  return pairs;
}

// Teradata's numbers differ between its two operators.
Cause cause_for(Event event, Verb verb, bool is_stream) {
  const auto* name = verb == Verb::Delete ? "DELETE" : "UPDATE";
  if (event == Event::Extra) {
    return {"", "21000", 2817, fmt::format("the {} changed more than one row", name)};
  }
  if (event == Event::Missing) {
    return {"", "02000",
            is_stream              ? 2818
            : verb == Verb::Delete ? 2797
                                   : 2798,
            fmt::format("the {} found no row", name)};
  }
  return verb == Verb::Insert
             ? Cause{"", "23505", is_stream ? 2816 : 2793, "the table has an identical row"}
             : Cause{"", "23505", is_stream ? 2816 : 2795,
                     "the UPDATE would make two rows identical"};
}

}  // namespace

std::string Note::sql() const {
  return fmt::format("{}, {}, {}, {}, {}, {}", static_cast<int>(fate), goes_on, cause.code,
                     pg::quote_literal(cause.sqlstate), pg::quote_literal(cause.message),
                     pg::quote_literal(cause.field));
}

Fate conflict_fate(const Scene& scene, size_t change_index) {
  return scene.table_of(change_index).violations.empty() ? Fate::Rejected : Fate::Violation;
}

std::optional<Note> note_for(const Scene& scene, size_t change_index, Event event) {
  if (event == Event::SetAside) return Note();
  const auto& change = scene.change(change_index);
  const auto& [duplicate, missing, extra] = change.marks;
  const bool goes_on =
      event == Event::Extra || (event == Event::Missing && change.inserts_if_missing);
  if (event == Event::Missing ? missing : event == Event::Extra ? extra : duplicate) {
    return Note{conflict_fate(scene, change_index), goes_on,
                cause_for(event, change.verb, scene.plan->kind == TargetKind::Stream)};
  }
  if (goes_on) return std::nullopt;
  return Note{event == Event::Duplicate ? Fate::Duplicate : Fate::Filtered};
}

std::string outcomes_table(const Scene& scene) { return scene.own_table("outcomes"); }

// A code of 0 stands for the one that the SQLSTATE has.
void Outcomes::create_table() {
  scene_->session->run(fmt::format(
      "CREATE TEMP TABLE {} (convoy_at tid, convoy_change integer, fate integer, goes_on boolean, "
      "code integer, sqlstate text, message text, field text) ON COMMIT DELETE ROWS",
      outcomes_table(*scene_)));
}

void Outcomes::add(const Operation& operation, Event event) {
  if (const auto note = note_for(*scene_, operation.change_index, event)) add(operation, *note);
}

void Outcomes::add(const Operation& operation, const Note& note) {
  pending_.push_back(
      fmt::format("('{}', {}, {})", operation.row, operation.change_index, note.sql()));
  ++scene_->progress.notes;
  if (note.fate == Fate::Rejected) ++scene_->progress.rejects;
  if (pending_.size() == most_pending) flush();
}

void Outcomes::flush() {
  if (pending_.empty()) return;
  scene_->session->run(
      fmt::format("INSERT INTO {} VALUES {}", outcomes_table(*scene_), join(pending_)));
  pending_.clear();
}

void Outcomes::refuse(const Operation& operation, const pg::Error& error) {
  const auto& change = scene_->change(operation.change_index);
  const auto* value = find_value(change.values, error.fields.column);
  const bool has_two_sources =
      error.fields.sqlstate == "21000" && change.verb == Verb::Update && !change.sources.empty();
  add(operation,
      {error.is_conflict() ? conflict_fate(*scene_, operation.change_index) : Fate::Rejected,
       false,
       {value != nullptr ? server_text_(value->field) : "", error.fields.sqlstate,
        has_two_sources ? 7547 : error.fields.code,
        has_two_sources ? "Target row updated by multiple source rows."
                        : server_text_(error.fields.message)}});
}

void Outcomes::count(Counts& counts) {
  const auto change_indexes = scene_->change_indexes();
  const auto operations = by_change(*scene_, [&](const Change& change) {
    return std::count_if(change_indexes.begin(), change_indexes.end(), [&](size_t change_index) {
      return scene_->change(change_index).branch == change.branch;
    });
  });
  for (const auto& row : scene_->session->run(fmt::format(
           "SELECT fate, count(*) FILTER (WHERE failed), sum(rejects), sum(violations) FROM ("
           "SELECT min(fate) AS fate, count(*) FILTER (WHERE NOT goes_on) = min({}) AS failed, "
           "count(*) FILTER (WHERE fate = 1) AS rejects, count(*) FILTER (WHERE fate = 2) AS "
           "violations "
           "FROM {} GROUP BY convoy_at) AS rows GROUP BY fate",
           operations, outcomes_table(*scene_)))) {
    *std::array{&counts.rejected, &counts.violations, &counts.duplicates, &counts.filtered}.at(
        row.integer(0) - 1) = row.integer(1);
    counts.also_rejected += row.integer(2);
    counts.also_violations += row.integer(3);
  }
  counts.also_rejected -= counts.rejected;
  counts.also_violations -= counts.violations;
}

// Each is laid at the first statement of its branch that uses the refused field.
void Outcomes::add_refused_rows() {
  std::string by_field;
  std::string by_branch;
  for (size_t change_index = 0; change_index < scene_->plan->changes.changes.size();
       ++change_index) {
    const auto& change = scene_->change(change_index);
    by_field += fmt::format(
        " WHEN v1 = {} AND lower(errorfieldname) = ANY (lower({})::text[]) THEN {}", change.branch,
        pg::quote_literal(server_text_(pg::array_of(change.fields))), change_index);
    by_branch += fmt::format(" WHEN v1 = {} THEN {}", change.branch, change_index);
  }
  scene_->session->run(fmt::format(
      "INSERT INTO {} SELECT ctid, CASE {} {} ELSE 0 END, 1, false, errorcode, sqlstate, errormsg, "
      "errorfieldname FROM {} WHERE sqlstate IS NOT NULL",
      outcomes_table(*scene_), by_field, by_branch, scene_->plan->tables.work));
}

// What follows FROM: the notes that pass `filter` in input order, each with its row and file.
std::string Outcomes::entries(const FilePaths& paths, const std::string& filter) const {
  std::vector<std::string> rows;
  for (const auto& [file, path] : paths) {
    rows.push_back(fmt::format("({}, {})", file, pg::quote_literal(server_text_(printable(path)))));
  }
  const auto files = fmt::format(
      "LEFT JOIN ({}) AS files (file, path) ON file = convoy_place >> {}",
      paths.empty() ? fmt::format("SELECT file, min(path) FROM {} WHERE part = 0 GROUP BY file",
                                  scene_->plan->tables.ledger)
                    : "VALUES " + join(rows),
      pg::line_bits);
  return fmt::format("{} CROSS JOIN {} {} WHERE {} ORDER BY convoy_place, convoy_change",
                     outcomes_table(*scene_), scene_->row_at("convoy_at"), files, likely(filter));
}

// The values that every error table takes, in the order of
// coordinator/run/context/error_tables.cpp.
std::vector<std::string> Outcomes::account(const std::string& code) const {
  const auto& tallies = scene_->plan->changes.tallies;
  return {fmt::format("(convoy_place >> {}) + 1", pg::line_bits),
          by_change(*scene_, [&](const Change& change) { return tallies[change.tally].group + 1; }),
          by_change(*scene_, [](const Change& change) { return change.number + 1; }),
          by_change(*scene_, [](const Change& change) { return change.branch + 1; }),
          line_number(),
          code,
          "field",
          "convoy_record",
          "sqlstate",
          "message",
          "path",
          line_number(),
          pg::quote_literal(server_text_(scene_->plan->stamp.job_id))};
}

// The table's own columns get what the input row says about them. If the server cannot compute all
// of that, they get what the workers did.
void Outcomes::write_violations(size_t change_index, const std::string& from,
                                std::vector<std::string> account) {
  const auto& change = scene_->change(change_index);
  const auto& table = scene_->table_of(change_index);
  account.emplace_back("0");
  const auto write = [&](const std::function<bool(const std::string&)>& is_wanted) {
    std::vector<pg::ErrorValue> values;
    for (const auto& column : table.columns) {
      const auto* value = find_value(change.matches, column.name);
      if (value == nullptr) value = find_value(change.values, column.name);
      const bool is_known = value != nullptr && value->is_given && is_wanted(value->sql);
      values.push_back({column.name, is_known ? value->sql : "NULL", column.type.name});
    }
    scene_->session->run(pg::insert_errors_sql(*scene_->session, table.violations,
                                               named(table.violation_columns, account), values) +
                         " FROM " + from);
  };
  const auto is_slot = [](const std::string& sql) {
    return sql.find_first_of(" (") == std::string::npos;
  };
  if (!scene_->attempt([&] { write([](const std::string&) { return true; }); }) &&
      !scene_->attempt([&] { write(is_slot); })) {
    write([](const std::string&) { return false; });
  }
}

void Outcomes::settle(bool has_refused_rows, const FilePaths& paths, Written& written) {
  auto& session = *scene_->session;
  flush();
  if (scene_->progress.notes > 0) count(written.counts);
  if (has_refused_rows) add_refused_rows();
  const auto& counts = written.counts;
  if (!has_refused_rows &&
      counts.rejected + counts.also_rejected + counts.violations + counts.also_violations == 0) {
    return;
  }

  for (const auto& row : session.run(
           fmt::format("SELECT convoy_place >> {}, {}, path, field, message FROM {} LIMIT {}",
                       pg::line_bits, line_number(), entries(paths, "fate <= 2"), max_samples))) {
    const auto line = static_cast<uint64_t>(row.integer(1));
    add_sample(written.samples, {static_cast<uint32_t>(row.integer(0)), line,
                                 describe_reject(row.text(2), line,
                                                 {.field = row.text(3), .message = row.text(4)})});
  }

  std::string code = "CASE WHEN code <> 0 THEN code";
  std::set<size_t> violating;
  std::map<std::string, std::set<size_t>> rejecting;
  for (const auto& row : session.run(
           fmt::format("SELECT DISTINCT convoy_change, fate, sqlstate FROM {} WHERE fate <= 2",
                       outcomes_table(*scene_)))) {
    const auto change_index = static_cast<size_t>(row.integer(0));
    (row.integer(1) == 1 ? rejecting[scene_->table_of(change_index).rejects] : violating)
        .insert(change_index);
    code += fmt::format(" WHEN sqlstate = {} THEN {}", pg::quote_literal(row.text(2)),
                        pg::error_code(row.text(2)));
  }
  const auto values = account(code + " END");
  for (const auto& [table, change_indexes] : rejecting) {
    std::vector<std::string> numbers;
    for (const size_t change_index : change_indexes) {
      numbers.push_back(std::to_string(change_index));
    }
    auto all = values;
    if (scene_->plan->kind == TargetKind::Stream) {
      all.push_back(pg::quote_literal(scene_->plan->changes.start_time) + "::timestamptz");
      all.emplace_back("clock_timestamp()");
    }
    session.run(fmt::format(
        "{} FROM {}",
        pg::insert_errors_sql(session, table,
                              named(scene_->table_of(*change_indexes.begin()).reject_columns, all)),
        entries(paths, fmt::format("fate = 1 AND convoy_change IN ({})", join(numbers)))));
  }
  for (const size_t change_index : violating) {
    write_violations(change_index,
                     entries(paths, fmt::format("fate = 2 AND convoy_change = {}", change_index)),
                     values);
  }
}

}  // namespace convoy::changes
