#include "common/pg/ledger.h"

#include <fmt/core.h>

#include <set>
#include "common/hint.h"
#include "common/text.h"

#include "common/hash.h"
#include "common/pg/ledger_object.h"
#include "common/pg/quote.h"

namespace convoy::pg {
namespace {

constexpr std::string_view count_columns =
    "read, applied, rejected, violations, malformed, filtered, duplicates, staged, logged";

// Whether a split's rows reach the target in the split's own transaction.
bool is_final(const TargetPlan& plan) {
  return plan.path == Path::Direct || !traits_of(plan.kind).can_stage;
}

// Update and Stream count more, in one array.
std::string array_of_changes(const Counts& counts) {
  auto text = fmt::format("{{{},{}", counts.also_rejected, counts.also_violations);
  for (const auto& tally : counts.tallies) {
    text += fmt::format(",{},{},{}", tally.inserted, tally.updated, tally.deleted);
  }
  return text + '}';
}

// From the text of an array, or of a list that starts with a comma.
std::vector<int64_t> numbers_in(std::string_view list) {
  std::vector<int64_t> numbers;
  while (list.size() > 1) {
    list.remove_prefix(1);
    const auto text = list.substr(0, list.find_first_of(",}"));
    list.remove_prefix(text.size());
    if (const auto number = parse_integer(text)) numbers.push_back(*number);
  }
  return numbers;
}

void read_changes(const std::vector<int64_t>& numbers, Counts& counts) {
  if (numbers.empty()) return;
  counts.also_rejected = numbers.at(0);
  counts.also_violations = numbers.at(1);
  for (size_t i = 2; i + 2 < numbers.size(); i += 3) {
    counts.tallies.push_back({numbers[i], numbers[i + 1], numbers[i + 2]});
  }
}

std::vector<uint32_t> xids_in(std::string_view list) {
  const auto numbers = numbers_in(list);
  const std::set<uint32_t> xids(numbers.begin(), numbers.end());
  return {xids.begin(), xids.end()};
}

// Targets may share a session and have splits under way at once, so each has its own setting.
std::string xids_setting(const TargetPlan& plan) {
  return "convoy.xids_" + to_hex(hash_bytes(plan.tables.ledger));
}

std::vector<uint32_t> take_xids(Connection& session, const TargetPlan& plan) {
  return xids_in(session
                     .run("SELECT concat(',', pg_current_xact_id()::xid, "
                          "current_setting($1, true)), set_config($1, '', true)",
                          {xids_setting(plan)})
                     .front()
                     .text(0));
}

void read_entries_of_object(Connection& session, const TargetPlan& plan,
                            const std::function<void(const LedgerEntry&)>& take) {
  read_records(session, plan.tables.ledger_object, [&](LedgerRecord& record) {
    const auto& [file, byte_offset, bytes, hash] = record.split;
    if (bytes == 0 && !is_application({file})) return;
    take({.run = plan.stamp.run,
          .step = plan.stamp.step,
          .split = {.id = {file, byte_offset},
                    .path = std::move(record.path),
                    .bytes = bytes,
                    .first_line = record.first_line,
                    .hash = hash},
          .path = record.is_direct ? Path::Direct : Path::Staged,
          .counts = std::move(record.counts),
          .xids = std::move(record.xids)});
  });
}

LedgerEntry entry_in(const Row& row) {
  const auto number = [&](int column) { return static_cast<uint64_t>(row.integer(column)); };
  LedgerEntry entry{
      .run = number(0),
      .step = row.text(1),
      .split = {.id = {static_cast<uint32_t>(number(2)), number(3)},
                .path = row.text(4),
                .bytes = number(18),
                .first_line = number(5),
                .hash = number(6)},
      .path = row.flag(7) ? Path::Direct : Path::Staged,
      .paused = row.flag(8),
      .counts = {row.integer(9), row.integer(10), row.integer(11), row.integer(12), row.integer(13),
                 row.integer(14), row.integer(15), row.integer(16), row.integer(17)},
      .xids = xids_in(row.text(20))};
  read_changes(numbers_in(row.text(19)), entry.counts);
  entry.counts.cut_values = row.integer(21);
  return entry;
}

}  // namespace

std::string ledger_definition() {
  return "run bigint, step text, file integer, byte_offset bigint, part integer, target text, "
         "path text, first_line bigint, hash bigint, bytes bigint, direct boolean, "
         "paused boolean DEFAULT false, " +
         replace_all(count_columns, ",", " bigint,") +
         " bigint, error_records bytea, changes bigint[], xids bigint[], "
         "cut_values bigint DEFAULT 0, "
         "PRIMARY KEY (run, step, file, byte_offset, part)";
}

std::string note_xids_sql(const TargetPlan& plan) {
  return fmt::format(
      "SELECT set_config('{0}', concat(current_setting('{0}', true), ',', "
      "string_agg(transactionid::text, ',')), true) FROM pg_lock_status() "
      "WHERE pid = pg_backend_pid() AND locktype = 'transactionid'",
      xids_setting(plan));
}

void write_ledger(Connection& session, const TargetPlan& plan, const Split& split,
                  const Counts& counts) {
  const bool direct = is_final(plan) || is_application(split.id);
  const auto xids = direct ? take_xids(session, plan) : std::vector<uint32_t>();
  if (plan.tables.ledger_object != 0) {
    return append_record(session, plan.tables.ledger_object,
                         {{split.id.file, split.id.byte_offset, split.bytes, split.hash},
                          printable(split.path),
                          split.first_line,
                          direct,
                          counts,
                          xids});
  }
  session.run(
      fmt::format("INSERT INTO {} (run, step, file, byte_offset, part, target, path, first_line, "
                  "hash, bytes, direct, {}, changes, xids, cut_values) VALUES ($1, $2, $3, $4, 0, "
                  "$5, $6, $7, $8, $9, "
                  "$10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22)",
                  plan.tables.ledger, count_columns),
      {plan.stamp.run,    plan.stamp.step,
       split.id.file,     split.id.byte_offset,
       plan.target.table, printable(split.path),
       split.first_line,  split.hash,
       split.bytes,       direct,
       counts.read,       counts.applied,
       counts.rejected,   counts.violations,
       counts.malformed,  counts.filtered,
       counts.duplicates, counts.staged,
       counts.logged,     array_of_changes(counts),
       array_of(xids),    counts.cut_values});
}

void write_error_records(Connection& session, const TargetPlan& plan, SplitId split, int part,
                         std::string records) {
  if (plan.tables.ledger_object != 0) {
    return append_record(
        session, plan.tables.ledger_object,
        {.split = {split.file}, .is_direct = is_final(plan), .error_records = std::move(records)});
  }
  session.run(
      fmt::format("INSERT INTO {} (run, step, file, byte_offset, part, direct, error_records) "
                  "VALUES ($1, $2, $3, $4, $5, $6, $7)",
                  plan.tables.ledger),
      {plan.stamp.run, plan.stamp.step, split.file, split.byte_offset, part, is_final(plan),
       Parameter::bytea(std::move(records))});
}

uint64_t hash_of_staged_input(Connection& session, const TargetPlan& plan) {
  const auto result = session.run(
      fmt::format("SELECT hashtextextended(string_agg(hash::text, ',' ORDER BY file, byte_offset) "
                  "FILTER (WHERE NOT direct) || $3, 0), "
                  "min(hash) FILTER (WHERE direct) FROM {} WHERE (run, step, part) = ($1, $2, 0)",
                  plan.tables.ledger),
      {plan.stamp.run, plan.stamp.step, plan.changes.divider});
  const auto& row = result.front();
  if (!row.is_null(1) && row.integer(1) != row.integer(0)) {
    throw Failure(
        "the input has changed, or the table's keys or triggers have, since some of the changes "
        "were committed",
        hint_for_each(
            "put it back as it was and run the job again, or give the job up with twbrmcp",
            "put it back as it was and run the job again, or give the job up with convoy job NAME "
            "abandon"));
  }
  return static_cast<uint64_t>(row.integer(0));
}

void read_ledger(Connection& session, const TargetPlan& plan,
                 const std::function<void(const LedgerEntry&)>& take) {
  if (plan.tables.ledger_object != 0) return read_entries_of_object(session, plan, take);
  constexpr size_t page_rows = 2000;
  const auto fetch = fmt::format("FETCH {} FROM convoy_ledger", page_rows);
  // WITH HOLD, since the caller may or may not be in a transaction.
  for (auto page = session.run(
           fmt::format("DECLARE convoy_ledger NO SCROLL CURSOR WITH HOLD FOR SELECT run, step, "
                       "file, byte_offset, path, first_line, hash, direct, paused, "
                       "{}, bytes, changes, xids, cut_values FROM {} WHERE part = 0 ORDER BY file, "
                       "byte_offset; {}",
                       count_columns, plan.tables.ledger, fetch));
       ; page = session.run(fetch)) {
    for (const auto& row : page) take(entry_in(row));
    if (page.size() < page_rows) break;
  }
  session.run("CLOSE convoy_ledger");
}

void read_error_records(Connection& session, const TargetPlan& plan, uint32_t first_file,
                        uint32_t end_file, const std::function<void(std::string_view)>& take) {
  if (plan.tables.ledger_object != 0) {
    return read_records(session, plan.tables.ledger_object, [&](const LedgerRecord& record) {
      if (record.split.file >= first_file && record.split.file < end_file) {
        take(record.error_records);
      }
    });
  }
  session.begin();
  session.run(fmt::format("DECLARE records CURSOR FOR SELECT error_records FROM {} WHERE run = "
                          "$1 AND step = $2 AND part > 0 "
                          "AND file >= $3 AND file < $4 ORDER BY file, byte_offset, part",
                          plan.tables.ledger),
              {plan.stamp.run, plan.stamp.step, first_file, end_file});
  for (auto part = session.run("FETCH records"); !part.empty();
       part = session.run("FETCH records")) {
    take(part.front().bytes(0));
  }
  session.commit();
}

}  // namespace convoy::pg
