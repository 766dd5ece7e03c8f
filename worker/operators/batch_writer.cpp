#include "worker/operators/batch_writer.h"

#include <fmt/core.h>

#include "common/pg/ledger.h"
#include "common/pg/quote.h"
#include "worker/convert/copy_rows.h"
#include "worker/operators/instance.h"
#include "worker/operators/narrow.h"

namespace convoy {
namespace {

constexpr size_t recall_rows = 2000;

std::string copy_target(const TargetPlan& plan) {
  std::vector<std::string> columns;
  if (plan.path == Path::Direct) {
    for (const auto& column : plan.target.columns) columns.push_back(column.name);
    return fmt::format("{} ({})", plan.target.table, pg::quote_names(columns));
  }
  columns = {"place", "dataparcel"};
  for (size_t i = 0; i < plan.slots.size(); ++i) columns.push_back(pg::slot_column(i));
  return fmt::format("{} ({})", plan.tables.work, join(columns));
}

}  // namespace

BatchWriter::BatchWriter(pg::Connection& session, const TargetPlan& plan)
    : session_(&session), plan_(&plan), server_text_(session), copy_target_(copy_target(plan)) {}

std::optional<Written> BatchWriter::write(Batch batch, std::string_view rows,
                                          const FindOrigins& find_origins) {
  auto& open = open_splits_[batch.split.id];
  auto& written = open.written;
  written.split = batch.split.id;
  // Once a limit is reached the step is lost, and only its first bad rows are still wanted.
  if (!written.counts.reach(plan_->limits)) {
    batch.counts.rejected = static_cast<int64_t>(batch.rejects.size());
    write_rows(batch, rows, find_origins);
    write_rejects(batch.split, batch.rejects);
    if (!batch.error_records.empty()) {
      pg::write_error_records(*session_, *plan_, batch.split.id, ++open.error_parts,
                              std::move(batch.error_records));
    }
    written.counts += batch.counts;
    for (auto& sample : batch.samples) add_sample(written.samples, std::move(sample));
    for (const auto& [origin, cause] : batch.rejects) {
      if (written.samples.size() == max_samples && written.samples.back().line < origin.line) {
        continue;
      }
      add_sample(written.samples, {batch.split.id.file, origin.line,
                                   describe_reject(batch.split.path, origin.line, cause)});
    }
  }
  if (!batch.ends_split) return std::nullopt;
  pg::write_ledger(*session_, *plan_, batch.split, written.counts);
  return std::move(open_splits_.extract(batch.split.id).mapped().written);
}

// Adds what the server refuses to the batch's rejects, and the rest to its counts.
void BatchWriter::write_rows(Batch& batch, std::string_view rows, const FindOrigins& find_origins) {
  const bool direct = plan_->path == Path::Direct;
  const auto sql = fmt::format("COPY {} FROM STDIN (FORMAT {})", copy_target_,
                               batch.format == CopyFormat::Binary ? "binary" : "text");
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
    if (error && error->is_conflict() && direct && plan_->target.keyed) {
      throw AttemptFailure(FaultKind::Collision, "rows have the same key");
    }
    return error;
  };
  uint64_t refusals = 0;
  narrow(batch.rows, {write, [&](size_t row, const pg::Error& error) {
                        refused.push_back(row);
                        causes.push_back(cause_of(error, *plan_));
                        ++batch.counts.rejected;
                        if (refused.size() == recall_rows) settle_refused();
                        return ++refusals < plan_->limits.rejected;
                      }});
  settle_refused();
}

// Staged rejects wait in the work table, so that staging leaves no trace if it is given up.
void BatchWriter::write_rejects(const Split& split, const std::vector<Reject>& rejects) {
  if (rejects.empty() || plan_->tables.rejects.empty()) return;
  const bool direct = plan_->path == Path::Direct;
  const auto path = printable(split.path);
  Buffer data;
  const auto add = [&](std::string_view text) {
    data.append('\t');
    append_copy_text(data, server_text_(text));
  };
  for (const auto& [origin, cause] : rejects) {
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
    data.append('\n');
  }
  session_->copy_in(
      fmt::format(
          "COPY {} (dataparcel, errorcode, errorfieldname, sqlstate, errormsg, {}) FROM STDIN",
          direct ? plan_->tables.rejects : plan_->tables.work,
          direct ? "sourcefile, sourceline, jobid" : "place"),
      {data.view()});
}

}  // namespace convoy
