#include "coordinator/frontends/bteq/imports.h"

#include "coordinator/frontends/legacy/phrases.h"

namespace convoy::bteq {
namespace {

using legacy::Statement;

constexpr uint64_t all = uint64_t{1} << 62;

// (a INTEGER, b DATE), or a (INTEGER), b (DATE)
std::vector<legacy::Field> read_fields(Statement& statement) {
  std::optional<Statement> enclosed;
  auto& list = statement.is_at({"("}) ? enclosed.emplace(statement.parentheses()) : statement;
  std::vector<legacy::Field> fields;
  do {
    fields.push_back(legacy::read_defined_field(list));
  } while (list.accept(","));
  if (enclosed) enclosed->expect_end();
  return fields;
}

}  // namespace

void Imports::read_import(Statement& command) {
  auto& input = input_.emplace();
  next_record_ = 1;
  if (command.accept("VARTEXT")) {
    legacy::read_vartext(command, input);
  } else if (command.accept("REPORT")) {
    input.format = "Text";
    legacy::set(input.reader, "AcceptExcessColumns", "YesWithoutLog", command);
  } else {
    const auto mode = command.accept_any({"DATA", "INDICDATA"});
    if (!mode) throw command.unknown_option("IMPORT");
    input.layout.has_indicators = mode == "INDICDATA";
  }
  for (; !command.is_done(); command.accept(",")) {
    const auto word = command.accept_any({"FILE", "SKIP", "LOBCOLS", "DEFERCOLS"});
    if (!word) throw command.unknown_option("IMPORT");
    command.accept("=");
    if (word == "FILE") {
      const auto path = command.path();
      legacy::set(input.reader, "FileName", path, command);
      is_own_export_ = record_exports_.contains(path);
    } else if (const uint64_t count = command.number(); word == "SKIP") {
      next_record_ = 1 + std::min(count, all);
    }
  }
  if (script::value_of(input.reader, "FileName") == nullptr) {
    throw command.error("FILE is expected here");
  }
}

void Imports::note_export(const program::Export& output) {
  if (output.mode == report::Mode::Report) {
    record_exports_.erase(output.path);
  } else {
    record_exports_.insert(output.path);
  }
}

bool Imports::take(Statement& command) {
  if (command.accept("IMPORT")) {
    read_import(command);
    return true;
  }
  if (!command.accept("REPEAT")) return false;
  read_repeats(command);
  return true;
}

void Imports::read_repeats(Statement& command) {
  command.accept("RECS");
  repeats_ = command.accept("*") ? all : std::min(command.accept_number().value_or(1), all);
  if (command.accept("PACK")) command.number();
}

program::Request Imports::read_request(Statement& statement) {
  const uint64_t count = std::exchange(repeats_, 1);
  if (!statement.accept("USING")) {
    return {statement.rest_as_text(), std::nullopt, count == all ? 1 : count};
  }
  if (!input_) throw statement.error("USING needs an IMPORT before it");
  // One session, so that the import commits as a whole or not at all.
  legacy::Task task{{statement.located("$UPDATE")}, input_};
  legacy::set(task.consumer, "MaxSessions", "1", statement);
  auto& input = task.input.value();
  input.layout.fields = read_fields(statement);
  if (statement.is_done()) {
    throw statement.error("a statement is expected after USING and its fields");
  }
  const auto sql = statement.rest_as_text();
  if (next_record_ >= all || count == 0) return {sql, std::nullopt, 0};
  task.applications = {{{{legacy::read_dml(statement)}, {{statement.located("IGNORE MISSING")}}}}};
  legacy::set_records(next_record_,
                      count == all ? std::nullopt : std::optional(next_record_ + count - 1),
                      statement, input);
  next_record_ += count;
  auto job = *job_->job_for(task, statement);
  if (job_->charset.empty() && is_own_export_) job.character_set = statement.located("LATIN1_0A");
  return {sql, program::Import{std::make_shared<const script::Job>(std::move(job)), count == 1}};
}

}  // namespace convoy::bteq
