#include "common/pg/ledger.h"

#include <fmt/core.h>

#include "common/hint.h"
#include "common/text.h"

namespace convoy::pg {
namespace {

constexpr std::string_view count_columns =
    "read, applied, rejected, violations, malformed, filtered, duplicates, staged, logged";

// Whether a split's rows reach the target in the split's own transaction.
bool is_final(const TargetPlan& plan) {
  return plan.path == Path::Direct || plan.kind == TargetKind::Stream;
}

// Update and Stream count more, in one array.
std::string array_of_changes(const Counts& counts) {
  auto text = fmt::format("{{{},{}", counts.also_rejected, counts.also_violations);
  for (const auto& tally : counts.tallies) {
    text += fmt::format(",{},{},{}", tally.inserted, tally.updated, tally.deleted);
  }
  return text + '}';
}

void read_changes(std::string_view array, Counts& counts) {
  const auto next = [&] {
    array.remove_prefix(1);
    const auto number = array.substr(0, array.find_first_of(",]"));
    array.remove_prefix(number.size());
    return parse_integer(trim(number)).value_or(0);
  };
  counts.also_rejected = next();
  counts.also_violations = next();
  while (array.size() > 1) counts.tallies.push_back({next(), next(), next()});
}

}  // namespace

std::string ledger_definition() {
  return "run bigint, step text, file integer, byte_offset bigint, part integer, target text, "
         "path text, first_line bigint, hash bigint, bytes bigint, direct boolean, paused boolean "
         "DEFAULT "
         "false, " +
         replace_all(count_columns, ",", " bigint,") +
         " bigint, error_records bytea, PRIMARY KEY (run, step, file, byte_offset, part)";
}

void write_ledger(Connection& session, const TargetPlan& plan, const Split& split,
                  const Counts& counts) {
  const bool direct = is_final(plan) || is_application(split.id);
  session.run(
      fmt::format(
          "INSERT INTO {} (run, step, file, byte_offset, part, target, path, first_line, "
          "hash, bytes, direct, {}) VALUES ($1, $2, $3, $4, 0, $5, $6, $7, $8, $9, $10, $11, $12, "
          "$13, $14, $15, $16, $17, $18, $19)",
          plan.tables.ledger, count_columns),
      {plan.stamp.run, plan.stamp.step, split.id.file, split.id.byte_offset, plan.target.table,
       printable(split.path), split.first_line, split.hash, split.bytes, direct, counts.read,
       counts.applied, counts.rejected, counts.violations, counts.malformed, counts.filtered,
       counts.duplicates, counts.staged, counts.logged});
  if (!direct || plan.kind == TargetKind::Inserts) return;
  session.run(fmt::format("UPDATE {} SET changes = $5 WHERE (run, step, file, byte_offset, part) = "
                          "($1, $2, $3, $4, 0)",
                          plan.tables.ledger),
              {plan.stamp.run, plan.stamp.step, split.id.file, split.id.byte_offset,
               array_of_changes(counts)});
}

void write_error_records(Connection& session, const TargetPlan& plan, SplitId split, int part,
                         std::string records) {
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

std::vector<LedgerEntry> read_ledger(Connection& session, const std::string& ledger) {
  std::vector<LedgerEntry> entries;
  for (const auto& row : session.run(fmt::format("SELECT run, step, file, byte_offset, path, "
                                                 "first_line, hash, direct, paused, {}, bytes, "
                                                 "to_jsonb(entry) ->> 'changes' FROM {} AS entry "
                                                 "WHERE part = 0 ORDER BY file, byte_offset",
                                                 count_columns, ledger))) {
    const auto number = [&](int column) { return static_cast<uint64_t>(row.integer(column)); };
    entries.push_back({.run = number(0),
                       .step = row.text(1),
                       .split = {.id = {static_cast<uint32_t>(number(2)), number(3)},
                                 .path = row.text(4),
                                 .bytes = number(18),
                                 .first_line = number(5),
                                 .hash = number(6)},
                       .path = row.flag(7) ? Path::Direct : Path::Staged,
                       .paused = row.flag(8),
                       .counts = {row.integer(9), row.integer(10), row.integer(11), row.integer(12),
                                  row.integer(13), row.integer(14), row.integer(15),
                                  row.integer(16), row.integer(17)}});
    if (!row.is_null(19)) read_changes(row.text(19), entries.back().counts);
  }
  return entries;
}

}  // namespace convoy::pg
