#include "worker/sinks/table/table_sink.h"

#include <fmt/core.h>

#include "common/convert/copy_rows.h"
#include "common/pg/column_types.h"
#include "common/pg/error_rows.h"
#include "common/pg/error_table.h"
#include "common/pg/ledger.h"
#include "common/pg/ledger_object.h"
#include "common/pg/quote.h"
#include "worker/operators/instance.h"
#include "worker/sinks/table/application.h"
#include "worker/sinks/table/narrow.h"

namespace convoy {
namespace {

constexpr size_t recall_rows = 2000;

std::string copy_target(const TargetPlan& plan) {
  std::vector<std::string> columns;
  if (plan.path == Path::Direct) {
    for (const auto& column : plan.target.columns) columns.push_back(column.name);
    return fmt::format("{} ({})", plan.target.table, pg::quote_names(columns));
  }
  columns = pg::WorkLayout(plan.slots).column_names();
  columns.insert(columns.begin(), {"place", "dataparcel"});
  return fmt::format("{} ({})", plan.tables.work, join(columns));
}

// By this session, without an index. Only the difference within a transaction has a meaning.
int64_t rows_scanned(pg::Connection& session, const std::vector<std::string>& tables) {
  return session
      .run(
          "SELECT coalesce(sum(pg_stat_get_xact_tuples_returned(coalesce(relid, whole))), 0) FROM "
          "unnest($1::regclass[]) AS whole LEFT JOIN pg_partition_tree(whole) ON true",
          {pg::array_of(tables)})
      .front()
      .integer(0);
}

}  // namespace

TableSink::TableSink(pg::Connection& session, const TargetPlan& plan)
    : session_(&session), plan_(&plan), server_text_(session), copy_target_(copy_target(plan)) {
  const bool streams = plan.kind == TargetKind::Stream;
  if (!streams && (has_own_tables() || plan.path == Path::Direct)) return;
  for (const auto& statement : plan.tables.temporary) session.run(statement);
  session.run(fmt::format("CREATE TABLE {} ({}){}", plan.tables.work,
                          pg::work_definition(plan.slots),
                          streams ? " ON COMMIT DELETE ROWS" : ""));
  if (streams) stream_.emplace(session, plan);
}

void TableSink::write(Batch& batch, std::string_view rows, const FindOrigins& find_origins) {
  if (plan_->target.replaces() && plan_->path == Path::Direct &&
      !std::exchange(has_emptied_, true)) {
    empty_target(*session_, plan_->target);
  }
  if (std::exchange(may_drop_indexes_, false)) {
    dropped_indexes_ = pg::drop_indexes(*session_, plan_->target.table);
  }
  write_rows(batch, rows, find_origins);
  for (auto& [origin, cause, branch] : batch.rejects) {
    if (!origin.section.empty()) cause.message += " (" + origin.section + ')';
  }
  write_rejects(batch.split, batch.rejects);
  if (batch.error_records.empty()) return;
  pg::write_error_records(*session_, *plan_, batch.split.id, ++error_parts_,
                          std::move(batch.error_records));
}

void TableSink::end_split(const Split& split, const Counts& counts) {
  error_parts_ = 0;
  if (stream_ || !has_own_tables()) paths_.try_emplace(split.id.file, split.path);
  if (!stream_) return pg::write_ledger(*session_, *plan_, split, counts);
  if (last_) pg::write_ledger(*session_, *plan_, last_->split, last_->counts);
  last_ = {.split = split, .counts = counts};
}

void TableSink::before_commit() {
  try {
    pg::rebuild_indexes(*session_, std::exchange(dropped_indexes_, {}));
  } catch (const pg::Error& error) {
    // The last is a disk too full to sort on.
    if (!error.refuses_row() && error.fields.sqlstate != "53100") throw;
    throw AttemptFailure(FaultKind::Collision, error.is_conflict()
                                                   ? "rows have the same key"
                                                   : "an index cannot be built at once");
  }
  // The ledger then says what it would after staging, so that no later attempt empties the table
  // again.
  if (has_emptied_) pg::write_ledger(*session_, *plan_, {.id = application_id}, {});
  // Now that the transaction has its locks.
  pg::check_column_types(*session_, *plan_);
}

// The last split's ledger row takes the counts, since a Stream has any number of applications.
Written TableSink::apply_stream(Applier& applier, const Counts& so_far) {
  const int64_t scanned_before = rows_scanned(*session_, plan_->changes.tables);
  auto written = applier.apply(so_far, std::exchange(paths_, {}));
  written.rows_scanned = rows_scanned(*session_, plan_->changes.tables) - scanned_before;
  keep_applied_rejects(written.counts);
  auto last = std::exchange(last_, std::nullopt).value();
  pg::write_ledger(*session_, *plan_, last.split, last.counts += written.counts);
  return written;
}

Written TableSink::apply(const Counts& so_far, Partition partition) {
  if (stream_) return apply_stream(*stream_, so_far);
  Split entry{.id = {application_id.file, partition.number}};
  if (partition.count > 1) {
    entry.bytes = partition.count;
    entry.hash = pg::hash_of_staged_input(*session_, *plan_);
  }
  if (!has_own_tables()) name_staged_files();
  auto written = plan_->kind == TargetKind::Inserts
                     ? apply_staged_rows(*session_, *plan_, so_far)
                     : Applier(*session_, *plan_).apply(so_far, {}, partition);
  written.split = entry.id;
  keep_applied_rejects(written.counts);
  pg::write_ledger(*session_, *plan_, entry, written.counts);
  return written;
}

// The application looks for the names of files where a ledger table would have them.
void TableSink::name_staged_files() {
  std::vector<uint32_t> files;
  std::vector<std::string> paths;
  for (const auto& [file, path] : paths_) {
    files.push_back(file);
    paths.emplace_back(server_text_(printable(path)));
  }
  session_->run(fmt::format("CREATE TABLE {} AS SELECT file, path, 0 AS part, false AS direct FROM "
                            "unnest($1::integer[], $2::text[]) AS files (file, path)",
                            plan_->tables.ledger),
                {pg::array_of(files), pg::array_of(paths)});
}

void TableSink::keep_rejects(const Split& split, const std::vector<Reject>& rejects) {
  LedgerRecord record{.is_direct = true};
  for (const auto& [origin, cause, branch] : rejects) {
    record.rejects.push_back(
        {printable(split.path), origin.line, cause.field, cause.message, origin.record});
  }
  pg::append_record(*session_, plan_->tables.ledger_object, record);
}

// Temporary error tables go with the session, so their rows move to the ledger before it commits.
void TableSink::keep_applied_rejects(const Counts& counts) {
  if (has_own_tables() || counts.against({.counts_violations = true}) == 0) return;
  auto tables = plan_->changes.error_tables;
  for (const auto& table : {plan_->tables.rejects, plan_->tables.violations}) {
    if (!table.empty()) tables.push_back(table);
  }
  if (tables.empty()) return;
  session_->run(fmt::format(
      "DECLARE rejects CURSOR FOR SELECT file, line, field, message, record FROM ({}) AS bad",
      pg::error_rows_sql(*session_, tables)));
  for (pg::Result page; !(page = session_->run("FETCH 100 FROM rejects")).empty();) {
    LedgerRecord record{.is_direct = true};
    for (const auto& row : page) {
      record.rejects.push_back({row.text(0), static_cast<uint64_t>(row.integer(1)), row.text(2),
                                row.text(3), row.bytes(4)});
    }
    pg::append_record(*session_, plan_->tables.ledger_object, record);
  }
  session_->run("CLOSE rejects; DELETE FROM " + join(tables, "; DELETE FROM "));
}

// Adds what the server refuses to the batch's rejects, and the rest to its counts.
void TableSink::write_rows(Batch& batch, std::string_view rows, const FindOrigins& find_origins) {
  const bool direct = plan_->path == Path::Direct;
  const auto sql = fmt::format("COPY {} FROM STDIN (FORMAT {}); {}", copy_target_,
                               batch.format == CopyFormat::Binary ? "binary" : "text",
                               direct ? pg::note_xids_sql(*plan_) : "");
  CopyRows copy_rows(rows, batch.format, batch.rows);
  std::vector<uint64_t> refused;
  std::vector<Cause> causes;
  const auto settle_refused = [&] {
    if (refused.empty()) return;
    auto origins = find_origins(refused);
    for (size_t i = 0; i < causes.size(); ++i) {
      batch.rejects.push_back({std::move(origins.at(i)), std::move(causes[i])});
    }
    refused.clear();
    causes.clear();
  };
  const auto write = [&](size_t begin, size_t end) {
    int64_t stored = 0;
    auto error = try_copying(*session_, sql, copy_rows.stream(begin, end), stored);
    (direct ? batch.counts.applied : batch.counts.staged) += stored;
    if (!error && direct && plan_->target.filters_rows) {
      batch.counts.filtered += static_cast<int64_t>(end - begin) - stored;
    }
    if (error && error->is_conflict() && direct && plan_->target.keyed &&
        !plan_->target.rejects_conflicts) {
      throw AttemptFailure(FaultKind::Collision, "rows have the same key");
    }
    return error;
  };
  uint64_t refusals = 0;
  narrow(batch.rows, {write, [&](size_t row, const pg::Error& error) {
                        refused.push_back(row);
                        causes.push_back(cause_of(error, *plan_));
                        const bool is_violation = error.is_conflict() &&
                                                  plan_->target.rejects_conflicts &&
                                                  !plan_->tables.violations.empty();
                        ++(is_violation ? batch.counts.violations : batch.counts.rejected);
                        if (refused.size() == recall_rows) settle_refused();
                        return (is_violation && !plan_->limits.counts_violations) ||
                               ++refusals < plan_->limits.rejected;
                      }});
  settle_refused();
}

// Staged rejects wait in the work table, so that staging leaves no trace if it is given up.
void TableSink::write_rejects(const Split& split, const std::vector<Reject>& rejects) {
  const bool has_branches = plan_->kind != TargetKind::Inserts;
  if (rejects.empty() || (!has_branches && plan_->tables.rejects.empty())) return;
  const bool direct = plan_->path == Path::Direct;
  if (direct && !has_own_tables()) return keep_rejects(split, rejects);
  const auto path = printable(split.path);
  Buffer data;
  const auto add = [&](std::string_view text) {
    data.append('\t');
    append_copy_text(data, server_text_(text));
  };
  for (const auto& [origin, cause, branch] : rejects) {
    append_copy_bytea(data, origin.record);
    add(std::to_string(cause.code));
    add(cause.field);
    add(cause.sqlstate);
    add(cause.message);
    if (direct) {
      add(path);
      add(std::to_string(origin.line));
      add(plan_->stamp.job_id);
    } else {
      add(std::to_string(pg::position_of(split.id.file, origin.line)));
    }
    if (has_branches) data.append(branch < 0 ? "\t\\N" : fmt::format("\t{}", branch));
    data.append('\n');
  }
  const auto columns =
      direct ? pg::reject_columns(*session_, plan_->tables.rejects,
                                  {"dataparcel", "errorcode", "errorfieldname", "sqlstate",
                                   "errormsg", "sourcefile", "sourceline", "jobid"})
             : fmt::format("dataparcel, errorcode, errorfieldname, sqlstate, errormsg, place{}",
                           has_branches ? ", v1" : "");
  session_->copy_in(fmt::format("COPY {} ({}) FROM STDIN",
                                direct ? plan_->tables.rejects : plan_->tables.work, columns),
                    {data.view()});
}

std::unique_ptr<Sink> open_table(const TargetPlan& plan, Sessions& sessions) {
  return std::make_unique<TableSink>(sessions.of(plan), plan);
}

}  // namespace convoy
