#include <fmt/core.h>

#include "coordinator/frontends/legacy/job_builder.h"
#include "coordinator/frontends/legacy/phrases.h"
#include "coordinator/frontends/utilities.h"
#include "coordinator/program/evaluate.h"
#include "coordinator/script/print.h"
#include "coordinator/sql/parse/transactions.h"

namespace convoy::frontends {
namespace {

using program::Instruction;

class Converter {
 public:
  explicit Converter(const legacy::Script& script) : script_(&script), sql_(script) {
    options_.severities.clear();
  }

  script::Job run() {
    const auto program = read_program(*script_, std::time(nullptr));
    while (const auto instruction = program->next({.is_predicted = true})) {
      if (const auto* quit = instruction->as<program::Quit>()) {
        if (quit->code && program::integer_of(*quit->code, {}) != 0) {
          throw refusal(*instruction, "a return code of its own");
        }
        break;
      }
      add(*instruction);
    }
    end_sql();
    return std::move(job_);
  }

 private:
  Failure refusal(const Instruction& instruction, std::string_view what) const {
    return script::error_on_line(
        instruction.location, fmt::format("a job script cannot have {}", what),
        fmt::format("run the script with {} itself", legacy::name_of(script_->utility)),
        FailureKind::Unsupported);
  }

  void add(const Instruction& instruction) {
    if (const auto* step = instruction.as<program::RunStep>()) {
      append(*step->job);
    } else if (const auto* logon = instruction.as<program::LogOn>()) {
      end_sql();
      sql_.session = logon->job->steps.at(0).clauses.at(0).consumers.at(0);
      sql_.is_ansi = !logon->job->defaults.empty();
      is_logged_off_ = false;
    } else if (instruction.as<program::LogOff>() != nullptr) {
      is_logged_off_ = true;
    } else if (const auto* request = instruction.as<program::Request>()) {
      add_request(*request, instruction);
    } else if (const auto* band = instruction.as<program::SetQueryBand>()) {
      script::set(sql_.session, "QueryBandSessInfo", {band->text, instruction.location});
    } else if (const auto* setting = instruction.as<program::Configure>()) {
      setting->change(options_);
    } else if (const auto* shell = instruction.as<program::Shell>()) {
      sql_.add_command({shell->command, instruction.location});
    } else if (const auto* complaint = instruction.as<program::Complain>()) {
      throw script::error_on_line(instruction.location, complaint->problem);
    } else if (instruction.as<program::If>() != nullptr ||
               instruction.as<program::GoTo>() != nullptr) {
      throw refusal(instruction, "IF or GOTO");
    } else if (instruction.as<program::Export>() != nullptr) {
      throw refusal(instruction, "a report");
    }
  }

  void add_request(const program::Request& request, const Instruction& instruction) {
    // BTEQ would not send it.
    if (is_logged_off_) {
      throw script::error_on_line(instruction.location, "this statement follows a LOGOFF");
    }
    if (request.import) return add_import(*request.import->job, instruction);
    if (request.repeats != 1) {
      throw refusal(instruction, "a request that is repeated with no records");
    }
    legacy::Statement words(request.sql);
    if (legacy::is_at_query(words) || words.is_at({"HELP", "SHOW"})) {
      throw refusal(instruction, "a report");
    }
    if (auto rest = words; depth_ == 0 && rest.accept("DATABASE")) {
      const auto name = rest.located(rest.table());
      if (rest.is_done()) return script::set(sql_.session, "WorkingDatabase", name);
    }
    sql_.forgiven_errors.clear();
    for (const auto& [error, severity] : options_.severities) {
      if (severity == 0) sql_.forgiven_errors.insert(std::to_string(error));
    }
    has_volatile_table_ |= upper(request.sql.value).find("VOLATILE") != std::string::npos;
    sql_.add_sql({request.sql}, depth_ == 0 && !has_volatile_table_ &&
                                    !options_.severities.contains(3807) &&
                                    words.accept({"DROP", "TABLE"}));
    depth_ = sql::depth_after(sql::tokenize(request.sql.value), depth_);
  }

  void add_import(script::Job import, const Instruction& instruction) {
    if (depth_ > 0 || has_volatile_table_) {
      throw refusal(instruction, "an import in a transaction, or beside a volatile table");
    }
    auto& consumer = import.steps.at(0).clauses.at(0).consumers.at(0);
    if (const auto* database = script::value_of(sql_.session, "WorkingDatabase")) {
      script::set(consumer, "WorkingDatabase", *database);
    }
    if (options_.stops_repeating ||
        options_.max_error.value_or(INT64_MAX) < options_.other_severity) {
      script::set(consumer, "ErrorLimit", {"1", instruction.location});
    }
    end_sql();
    append(import);
  }

  void end_sql() {
    sql_.end_sql();
    while (const auto step = sql_.take()) append(*step->as<program::RunStep>()->job);
  }

  void append(const script::Job& part) {
    job_.name = part.name;
    job_.defaults = part.defaults;
    if (part.checkpoint_interval) job_.checkpoint_interval = part.checkpoint_interval;
    auto& step = job_.steps.emplace_back(part.steps.at(0));
    auto& name = step.name.value;
    name = fmt::format("{}_{}", name.substr(0, name.find('_')), job_.steps.size());
    if (step.queries.empty()) return;
    const auto charset = part.character_set.value_or(script::Text()).value;
    if (charset_.value_or(charset) != charset) {
      throw refusal({.location = step.name.location()}, "two character sets");
    }
    charset_ = charset;
    job_.character_set = part.character_set;
  }

  const legacy::Script* script_;
  script::Job job_;
  std::optional<std::string> charset_;
  // The rest is for BTEQ's requests.
  legacy::JobBuilder sql_;
  program::SessionOptions options_;
  int depth_ = 0;
  bool has_volatile_table_ = false;
  bool is_logged_off_ = false;
};

}  // namespace

script::Job to_job(const legacy::Script& script) { return Converter(script).run(); }

std::string convert(legacy::Script script) {
  script.hides_secrets = true;
  script.has_system_variables = false;
  const auto job = to_job(script);
  if (job.steps.empty()) {
    throw usage_failure(printable(script.source->name) + ": the script has nothing to run");
  }
  std::vector<std::string> variables{"TargetTdpId", "TargetUserName", "TargetUserPassword"};
  const auto add_variables = [&](const script::Reference& user) {
    for (const auto& attribute : user.attributes) {
      if (!attribute.variable.empty() && !attribute.variable.starts_with("Target")) {
        variables.push_back(attribute.variable);
      }
    }
  };
  for (const auto& step : job.steps) {
    add_variables(step.clauses.at(0).consumers.at(0));
    for (const auto& query : step.queries) add_variables(query.producer);
  }
  return fmt::format("/* Job variables: {}. */\n{}", join(variables), script::print(job));
}

}  // namespace convoy::frontends
