#include "coordinator/plan/compile.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/plan/archiving.h"
#include "coordinator/plan/layout/character_set.h"
#include "coordinator/plan/rows.h"
#include "coordinator/plan/source.h"
#include "coordinator/plan/standalone.h"
#include "coordinator/plan/target.h"

namespace convoy::plan {
namespace {

using script::error_at;
using SchemaKind = script::Schema::Kind;

constexpr size_t most_targets = 32;

bool is_producer(OperatorType type) {
  return type == OperatorType::FileReader || type == OperatorType::Export ||
         type == OperatorType::Selector || type == OperatorType::Odbc;
}

class StepCompiler {
 public:
  explicit StepCompiler(StepDraft draft) : draft_(std::move(draft)) {}

  Step run() {
    const auto& [name, definitions, clauses, queries] = *draft_.scope.step;
    // Operators first, so that a script is refused for the largest thing that it lacks.
    for (const auto& clause : clauses) {
      for (const auto& reference : clause.consumers) {
        consumers_.push_back({&clause, &reference, draft_.use(reference)});
      }
      if (clause.via && (clauses.size() > 1 || queries.empty())) {
        throw error_at(clause.via->name.location(), "here VIA must follow FROM OPERATOR",
                       "a filter serves all the targets of its step");
      }
    }
    for (const auto& query : queries) {
      producers_.push_back(draft_.use(query.producer));
      if (query.via && clauses[0].via) {
        throw error_at(query.via->name.location(), "a source takes one filter");
      }
    }
    check_roles();
    const auto& first = consumers_[0].user;
    if (first.type == OperatorType::Ddl) {
      draft_.step.work = compile_ddl(draft_, clauses[0], first);
    } else if (first.type == OperatorType::OsCommand) {
      if (!clauses[0].branches.empty()) draft_.note(first, "SQL has no effect on this operator");
      draft_.step.work = compile_commands(draft_, first);
    } else {
      compile_transfer();
      draft_.step.work = std::move(transfer_);
    }
    return std::move(draft_.step);
  }

 private:
  struct Consumer {
    const script::Clause* clause;
    const script::Reference* reference;
    Operator user;
  };

  void check_roles() const {
    if (consumers_.size() > most_targets) {
      throw error_at(consumers_[most_targets].user.location,
                     fmt::format("a step has at most {} targets", most_targets));
    }
    for (const auto& [clause, reference, user] : consumers_) {
      if (is_producer(user.type)) {
        throw error_at(user.location, user.name + " is a producer, and cannot follow TO OPERATOR");
      }
      if (user.type != OperatorType::Ddl && user.type != OperatorType::OsCommand) continue;
      if (!producers_.empty()) {
        throw error_at(draft_.scope.step->queries[0].location,
                       fmt::format("the {} operator takes no SELECT", name_of(user.type)));
      }
      if (consumers_.size() > 1) {
        throw error_at(user.location, user.name + " cannot share a step",
                       "give it a STEP of its own");
      }
    }
    for (const auto& user : producers_) {
      if (!is_producer(user.type)) {
        throw error_at(user.location,
                       user.name + " is not a producer, and cannot follow FROM OPERATOR");
      }
    }
  }

  const Operator* find_producer(OperatorType type) const {
    const auto found = std::find_if(producers_.begin(), producers_.end(),
                                    [&](const Operator& user) { return user.type == type; });
    return found == producers_.end() ? nullptr : &*found;
  }

  // For a producer without a schema: a consumer's, else that of a partner that passes on all of
  // its.
  script::Schema fallback_schema(size_t producer) const {
    const auto& queries = draft_.scope.step->queries;
    if (!queries[producer].items.empty() && producers_[producer].type != OperatorType::FileReader) {
      return {};
    }
    for (const auto& consumer : consumers_) {
      if (consumer.user.schema.kind != SchemaKind::Deferred) return consumer.user.schema;
    }
    for (size_t i = 0; i < producers_.size(); ++i) {
      if (producers_[i].schema.kind != SchemaKind::Deferred &&
          (queries[i].items.empty() || !queries[producer].items.empty())) {
        return producers_[i].schema;
      }
    }
    return {};
  }

  // The databases of the step, or else the one that the job's variables name.
  void add_schema_places(Source& source) const {
    for (const auto& target : transfer_.targets) {
      if (const auto* table = std::get_if<TableOutput>(&target.output)) {
        source.schema_places.push_back(table->access);
      }
    }
    if (!source.schema_places.empty() ||
        (source.schema.kind != SchemaKind::Table && source.schema.kind != SchemaKind::Query)) {
      return;
    }
    const size_t version = consumers_[0].reference->variables_version;
    const bool has_target =
        draft_.scope.environment->variables.find("TargetTdpId", version) != nullptr;
    const auto user = resolve_operator(
        {.name = {has_target ? "$DDL" : "$EXPORT", source.location}, .variables_version = version},
        draft_.scope);
    source.schema_places.push_back(compile_access(user.attributes, *draft_.logons));
  }

  void add_sources() {
    const auto& queries = draft_.scope.step->queries;
    for (size_t i = 0; i < queries.size(); ++i) {
      const auto& via = queries[i].via ? queries[i].via : draft_.scope.step->clauses[0].via;
      auto filter = via ? std::optional(compile_filter(draft_, *via)) : std::nullopt;
      const bool filter_has_schema = filter && filter->schema.kind != SchemaKind::Deferred;
      auto source = compile_source(draft_, queries[i], producers_[i],
                                   filter_has_schema ? filter->schema : fallback_schema(i),
                                   consumers_[0].user.schema);
      source.filter = std::move(filter);
      add_schema_places(source);
      transfer_.sources.push_back(std::move(source));
    }
    if (!queries.empty()) return;
    for (const auto& target : transfer_.targets) {
      const auto* table = std::get_if<TableOutput>(&target.output);
      const auto* dml = table != nullptr ? std::get_if<Dml>(&table->dml) : nullptr;
      const auto type = target.logger.type;
      if (dml != nullptr && dml->deletes_once && transfer_.targets.size() == 1) {
        transfer_.sources.push_back(single_row(table->access));
        const Fields none({});
        check_dml(*table, &none);
      } else if ((type != OperatorType::Load && type != OperatorType::Update) || table->pauses) {
        throw error_at(target.location, target.logger.name + " needs rows",
                       "add SELECT * FROM OPERATOR (a producer)");
      }
    }
  }

  void settle_types() {
    auto& types = transfer_.types;
    types = {draft_.charset, false, 38};
    for (const auto& user : producers_) {
      if (user.type != OperatorType::Export && user.type != OperatorType::Selector) continue;
      types.ansi_dates |= user.attributes.choice("DateForm") == "AnsiDate";
      types.max_decimal_digits = std::clamp<uint64_t>(
          user.attributes.count("MaxDecimalDigits").value_or(38), 1, types.max_decimal_digits);
    }
    for (const auto& target : transfer_.targets) {
      const auto* table = std::get_if<TableOutput>(&target.output);
      types.ansi_dates |= table != nullptr && !table->uses_column_formats &&
                          find_producer(OperatorType::FileReader) != nullptr;
    }
    std::vector places{&draft_.scope.step->definitions, &draft_.scope.job->definitions};
    for (const auto& step : draft_.scope.job->steps) places.push_back(&step.definitions);
    for (const auto* place : places) {
      for (const auto& definition : place->schemas) transfer_.schemas.push_back(definition.schema);
    }
  }

  void compile_transfer() {
    for (const auto& [clause, reference, user] : consumers_) {
      transfer_.targets.push_back(
          compile_target(draft_, *clause, *reference, user, find_producer(OperatorType::Selector)));
    }
    add_sources();
    check_archiving(transfer_);
    settle_types();
    const auto rows = declared_rows(transfer_);
    for (const auto& target : transfer_.targets) {
      identify_target(draft_, target);
      const auto columns = rows ? columns_for(target, *rows) : Columns();
      if (rows) bind_branch(target, columns);
      if (const auto* table = std::get_if<TableOutput>(&target.output)) {
        const Fields fields(columns);
        check_dml(*table, rows ? &fields : nullptr);
      } else if (rows) {
        bind_writer(target, columns, transfer_.types);
      }
    }
  }

  StepDraft draft_;
  std::vector<Consumer> consumers_;
  std::vector<Operator> producers_;
  Transfer transfer_;
};

std::string charset_of(const script::Job& job) {
  if (!job.character_set) return "";
  try {
    return iconv_name(job.character_set->value);
  } catch (const Failure& failure) {
    throw error_at(
        job.character_set->location(), failure.what(),
        "use UTF8, UTF16, a Teradata name such as LATIN1252_0A, or a name that iconv -l lists",
        ExitCode::Usage, failure.kind);
  }
}

ExitCode reject_exit_code(script::Environment& environment) {
  const auto value =
      script::variable_value(environment, "RejectExitCode", environment.variables.version());
  if (!value) return ExitCode::Warning;
  const int64_t code =
      value->items.size() == 1 ? parse_integer(value->items[0].value).value_or(-1) : -1;
  if (code != 0 && code != 4) throw error_at(value->location, "RejectExitCode must be 0 or 4");
  return code == 0 ? ExitCode::Done : ExitCode::Warning;
}

// Whether a job variable has the value `other`, and not `usual` or none.
bool is_chosen(script::Environment& environment, const std::string& name, std::string_view usual,
               std::string_view other) {
  const auto value = script::variable_value(environment, name, environment.variables.version());
  if (!value) return false;
  const auto text = value->items.size() == 1 ? trim(value->items[0].value) : "";
  if (!is_one_of(text, {usual, other})) {
    throw error_at(value->location, fmt::format("{} must be '{}' or '{}'", name, usual, other));
  }
  return same_word(text, other);
}

sql::Settings sql_settings(script::Environment& environment) {
  const bool is_ansi = is_chosen(environment, "SessionMode", "Teradata", "ANSI");
  return {.is_postgres = is_chosen(environment, "SQLDialect", "Teradata", "PostgreSQL"),
          .is_case_specific = is_chosen(environment, "DefaultCaseSpec", "No", "Yes") || is_ansi,
          .rounds_halves_up = is_chosen(environment, "RoundHalfwayMagUp", "No", "Yes"),
          .has_default_index = !is_chosen(environment, "PrimaryIndexDefault", "P", "N"),
          .is_lossy = is_chosen(environment, "LossyConversions", "No", "Yes") && !is_ansi,
          .is_ansi = is_ansi};
}

}  // namespace

JobPlan compile(const script::Job& job, script::Environment& environment,
                const LogonContext& logons, const std::function<void(const Failure&)>& on_failure) {
  JobPlan plan{.checkpoint_interval = job.checkpoint_interval,
               .reject_exit_code = reject_exit_code(environment)};
  const auto charset = charset_of(job);
  const auto settings = sql_settings(environment);
  for (const auto& step : job.steps) {
    try {
      plan.steps.push_back(
          StepCompiler({{&job, &step, &environment}, &logons, charset, {step.name.value}, settings})
              .run());
    } catch (const script::MissingVariable&) {
      throw;
    } catch (const Failure& failure) {
      if (!on_failure) throw;
      on_failure(failure);
    }
  }
  return plan;
}

}  // namespace convoy::plan
