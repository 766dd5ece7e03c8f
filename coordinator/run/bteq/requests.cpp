#include "coordinator/run/bteq/requests.h"

#include <fmt/core.h>

#include "coordinator/program/parameters.h"
#include "coordinator/run/bteq/bulk_import.h"

namespace convoy::run {
namespace {

using program::Status;

constexpr int most_deadlocks = 5;
// BTEQ's own session has a byte for each character.
constexpr const char* record_charset = "ISO-8859-1";

// A SQLSTATE may stand for several of Teradata's numbers, and the script may have named any of
// them.
int64_t severity_of(const pg::Error& error, const program::SessionOptions& settings) {
  if (const auto found = settings.severities.find(error.fields.code);
      found != settings.severities.end()) {
    return found->second;
  }
  for (const auto& [code, severity] : settings.severities) {
    if (pg::is_listed(error, {std::to_string(code)})) return severity;
  }
  return settings.other_severity;
}

// Nobody knows then whether the request has committed.
bool has_lost_session(const pg::Error& error) {
  return error.fields.sqlstate.starts_with("08") ||
         is_one_of(error.fields.sqlstate, {"57P01", "57P02", "57P05", "25P03"});
}

}  // namespace

struct Requests::Round {
  const program::Request& request;
  Session& session;
  Status& status;
  const program::Parameters* record = nullptr;

  std::string place(size_t byte_offset = 0) const {
    const auto in_script =
        request.sql.location(std::min(byte_offset, request.sql.value.size())).describe();
    return record == nullptr ? in_script : fmt::format("{}, for {}", in_script, record->place());
  }
};

void Requests::export_to(const program::Export& output) {
  publish_export();
  if (export_ && output.path.empty()) console_.tell("Output returned to console.");
  export_.reset();
  settings_->mode = output.mode;
  export_limit_ = output.most_rows;
  if (output.path.empty()) return;
  export_.emplace(output.path);
  console_.tell("To reset export, type .EXPORT RESET");
}

void Requests::publish_export() {
  if (export_) export_->publish();
}

void Requests::raise(int64_t severity, Status& status) {
  status.raise(severity);
  is_past_max_error_ |= stops_at(severity) && !options_->is_interactive;
}

void Requests::raise_level(int64_t severity, Status& status) {
  if (!settings_->has_error_levels) return;
  status.error_level = std::max(status.error_level, severity);
  raise(severity, status);
}

void Requests::note_failure(const pg::Error& error, size_t statement_number,
                            const std::string& place, Status& status) {
  console_.tell_failure(error, statement_number, place);
  const int64_t severity = severity_of(error, *settings_);
  status.error_code = severity == 0 && settings_->has_error_levels ? 0 : error.fields.code;
  status.activity_count = 0;
  status.activity = {};
  raise_level(severity, status);
}

// False if the work has failed as a request does, which the script survives.
bool Requests::attempt(const Round& round, const std::function<void()>& work, bool is_repeatable) {
  const auto fail = [&](const pg::Error& error, size_t byte_offset) {
    note_failure(error, std::max<size_t>(round.session.statement_number(), 1),
                 round.place(byte_offset), round.status);
    return false;
  };
  for (int deadlocks = 0;; ++deadlocks) {
    // Sent again inside a transaction, the request would commit without those before it.
    const bool may_retry = is_repeatable && settings_->retries &&
                           !round.session.is_in_transaction() && deadlocks < most_deadlocks;
    try {
      before_each_();
      work();
      return true;
    } catch (const sql::Error& error) {
      if (!error.is_syntax && error.kind == FailureKind::Unsupported) throw;
      return fail(pg::Error({.sqlstate = "42601", .message = error.what(), .hint = error.hint}),
                  error.byte_offset);
    } catch (const sql::BindError& error) {
      return fail(error, error.byte_offset);
    } catch (const pg::Error& error) {
      if (has_lost_session(error)) {
        throw Failure(
            fmt::format("{}: the session is lost: {}", round.place(), error.fields.message),
            "check whether this request has committed before you run the script again");
      }
      if (error.fault_kind() != FaultKind::Deadlock || !may_retry) return fail(error, 0);
      console_.warn("the request has met a deadlock, and is sent again.");
    }
  }
}

bool Requests::run_round(const Round& round, sql::Span tokens, bool tells_activity) {
  report::Shape shape{.has_ansi_dates = settings_->has_ansi_dates};
  if (export_) {
    shape = {settings_->mode, export_limit_, settings_->charset, settings_->has_ansi_dates};
    if (shape.charset.empty() && shape.mode != report::Mode::Report) shape.charset = record_charset;
    if (shape.charset == "UTF-8") shape.charset.clear();
  }
  const Stopwatch clock;
  std::vector<Response> responses;
  // A procedure may have committed a part of its work.
  const bool is_repeatable = tokens.empty() || !tokens[0].is("CALL");
  if (!attempt(
          round,
          [&] {
            responses =
                round.session.run(tokens, round.request.sql.value, {&settings_->style, shape});
          },
          is_repeatable)) {
    return false;
  }
  auto& status = round.status;
  status.error_code = 0;
  status.activity = {};
  for (const auto& response : responses) {
    status.activity_count = response.rows;
    status.activity += response.tally;
    if (tells_activity && response.passed_through) {
      console_.tell(fmt::format(
          "Note: {}: {}", round.place(response.passed_through->postgres_form.value().byte_offset),
          response.passed_through->dialect_note()));
    }
    if (tells_activity) {
      console_.tell(response.activity,
                    &response == responses.data() ? std::optional(clock.seconds()) : std::nullopt);
    }
    for (const auto& answer : response.answers) {
      export_ ? export_->add(answer) : console_.show(answer);
    }
  }
  return true;
}

// Teradata has no number for it, and no setting forgives it.
void Requests::fail_import(const Failure& cause, Status& status) {
  console_.tell_error(cause);
  status.error_code = pg::error_code("");
  raise_level(static_cast<int>(ExitCode::Usage), status);
  status.raise(static_cast<int>(ExitCode::Usage));
}

void Requests::import_by_record(const Round& round, sql::Span tokens) {
  program::Parameters record(*round.request.import.value().job);
  const bool is_one_record = round.request.import->is_one_record;
  const Round with_record{round.request, round.session, round.status, &record};
  int64_t records = 0;
  int64_t rows = 0;
  const bool is_in_transaction = round.session.is_in_transaction();
  const auto run_all = [&] {
    for (bool is_good = true; !is_past_max_error_ && (is_good || !settings_->stops_repeating);
         ++records) {
      try {
        if (!record.next()) return;
      } catch (const program::BadRecord& problem) {
        console_.tell_error(problem);
        raise_level(settings_->other_severity, round.status);
        is_good = false;
        continue;
      } catch (const FileFailure& unreadable) {
        if (records > 0) throw;
        return fail_import(unreadable, round.status);
      }
      is_good = run_round(with_record, record.bind(tokens), is_one_record);
      rows += round.status.activity_count;
      // The later records would commit without the earlier ones, and hide the error from the
      // script.
      if (!is_good && is_in_transaction && !round.session.is_in_transaction()) {
        console_.warn("the transaction is rolled back, so the import ends and has stored nothing.");
        rows = 0;
        ++records;
        return;
      }
    }
  };
  const Stopwatch clock;
  if (is_one_record) {
    run_all();
  } else if (!attempt(
                 round, [&] { round.session.run_batch(run_all); }, false)) {
    return;
  }
  round.status.activity_count = rows;
  if (rows == 0) round.status.activity = {};
  if (records == 0) console_.warn("EOF on INPUT stream.");
  if (is_one_record) return;
  console_.tell(fmt::format("Finished at input row {}.", records), clock.seconds());
}

void Requests::note_import(const JobOutcome& import, Status& status) {
  for (auto step : import.steps) {
    step.name = fmt::format("import_{}", outcome_->steps.size() + 1);
    outcome_->steps.push_back(std::move(step));
  }
  const auto counts = import.rows();
  status.activity = {};
  for (const auto& tally : counts.tallies) status.activity += tally;
  if (counts.tallies.empty()) status.activity.inserted = counts.applied;
  status.activity_count =
      status.activity.inserted + status.activity.updated + status.activity.deleted;
  status.error_code = 0;
  if (import.code > ExitCode::Warning) return fail_import(Failure("the import has failed"), status);
  const int64_t refused = counts.bad() + counts.duplicates;
  console_.tell(fmt::format("Finished at input row {}.", counts.read));
  console_.tell(fmt::format("Total number of statements: {},  Accepted : {},  Rejected : {}",
                            counts.read, counts.read - refused, refused),
                import.seconds);
  if (import.code == ExitCode::Done) return;
  // The error tables have each row's own error. These two are the usual ones.
  const auto severity = [&](int64_t rows, const char* sqlstate) {
    return rows == 0 ? 0 : severity_of(pg::Error({sqlstate}), *settings_);
  };
  if (counts.bad() > 0) {
    console_.tell_error(Failure(fmt::format(
        "{} of the import's records are rejected, and are in its error tables", counts.bad())));
  }
  if (counts.duplicates > 0) {
    console_.tell_error(Failure(fmt::format(
        "{} of the import's records are rejected, since the table has the very same row",
        counts.duplicates)));
  }
  raise_level(options_->reject_severity.value_or(
                  std::max(severity(counts.violations + counts.duplicates, "23505"),
                           severity(counts.rejected + counts.malformed, "22P02"))),
              status);
}

void Requests::run(const program::Request& request, Session& session, Status& status) {
  const Round round{request, session, status};
  sql::Tokens tokens;
  std::optional<JobOutcome> import;
  const bool is_read = attempt(round, [&] {
    tokens = session.tokenize(request.sql.value);
    if (!request.import || settings_->stops_repeating) return;
    import = import_in_bulk(request, session, options_->job, stops_at(settings_->other_severity));
  });
  if (!is_read) return;
  if (import) return note_import(*import, status);
  if (request.import) return import_by_record(round, tokens);
  if (request.repeats == 0) {
    console_.warn("EOF on INPUT stream.");
    status.activity_count = 0;
    status.activity = {};
  }
  for (uint64_t i = 0; i < request.repeats && !is_past_max_error_; ++i) {
    if (!run_round(round, tokens, true) && settings_->stops_repeating) break;
  }
}

}  // namespace convoy::run
