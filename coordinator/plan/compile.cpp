#include "coordinator/plan/compile.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/hash.h"
#include "common/pg/error.h"
#include "coordinator/plan/fields.h"
#include "coordinator/plan/source.h"
#include "coordinator/plan/worker_value.h"
#include "coordinator/sql/casts.h"
#include "coordinator/sql/postgres_parser.h"

namespace convoy::plan {
namespace {

constexpr uint64_t most_sessions = 256;

using script::error_at;

std::optional<sql::TableName> table_attribute(const Attributes& attributes, std::string_view name) {
  const auto text = attributes.source(name);
  if (trim(text.value).empty()) return std::nullopt;
  return within(text, [&] { return sql::parse_table_name(text.value); });
}

uint64_t error_limit(const Attributes& attributes) {
  const uint64_t limit = attributes.count("ErrorLimit").value_or(0);
  return limit == 0 ? unlimited : limit;
}

// For a syntax check: the value with NULL for each field, and for all that a worker would compute.
sql::Nodes without_fields(sql::Span value) {
  sql::Nodes out;
  for (const auto& node : value) {
    const bool is_worker_cast = node.kind == sql::Node::Kind::Cast &&
                                sql::has_fields(node.children) && worker_value({&node, 1}, nullptr);
    if (node.kind == sql::Node::Kind::Field || is_worker_cast) {
      sql::append(out, sql::compose("(NULL)", {}, node.byte_offset));
    } else {
      out.push_back(node);
      out.back().children = without_fields(node.children);
    }
  }
  return out;
}

class StepCompiler {
 public:
  StepCompiler(const Scope& scope, const LogonContext& logons, const std::string& charset)
      : scope_(scope),
        logons_(&logons),
        charset_(&charset),
        step_{.name = scope.step->name.value} {}

  Step run() {
    const auto& [name, definitions, clauses, queries] = *scope_.step;
    // Operators first, so that a script is refused for the largest thing that it lacks.
    std::vector<Operator> consumers;
    std::vector<Operator> producers;
    for (const auto& clause : clauses) {
      for (const auto& reference : clause.consumers) consumers.push_back(use(reference));
      refuse_via(clause.via);
    }
    for (const auto& query : queries) {
      producers.push_back(use(query.producer));
      refuse_via(query.via);
    }
    if (consumers.size() > 1) {
      throw error_at(consumers[1].location, "several APPLY targets in one step are not supported",
                     "give each a STEP of its own");
    }
    if (producers.size() > 1) {
      throw error_at(queries[1].location, "UNION ALL is not supported",
                     "name the files by a wildcard or a FileList");
    }
    const auto& clause = clauses[0];
    const auto& consumer = consumers[0];
    if (consumer.type == OperatorType::FileReader) {
      throw error_at(consumer.location,
                     consumer.name + " is a producer, and cannot follow TO OPERATOR");
    }
    if (clause.branches.empty()) {
      throw error_at(clause.location, consumer.name + " needs SQL to apply",
                     "write APPLY ('...') or APPLY $INSERT");
    }
    if (clause.branches[0].condition) {
      throw error_at(clause.location, "APPLY CASE is not supported");
    }

    access_ = compile_access(consumer.attributes, *logons_);
    for (const char* attribute : {"UserPassword", "LogonMechData"}) {
      step_.secrets.push_back(consumer.attributes.text(attribute));
    }
    for (const auto& [parameter, value] : access_.logon.parameters) {
      if (parameter.ends_with("password")) step_.secrets.push_back(value);
    }
    step_.fingerprints.push_back(
        {"the TdpId or WorkingDatabase", hash_bytes(access_.describe_place())});
    if (consumer.type != OperatorType::Ddl) {
      step_.work = compile_load(clause, consumer, producers.empty() ? nullptr : producers.data());
    } else if (producers.empty()) {
      step_.work = compile_ddl(clause, consumer);
    } else {
      throw error_at(queries[0].location, "the DDL operator takes no SELECT");
    }
    return std::move(step_);
  }

 private:
  void note(const Operator& about, std::string_view text) {
    step_.notes.push_back(fmt::format("{}: note: {}", about.name, text));
  }

  Operator use(const script::Reference& reference) {
    auto result = resolve_operator(reference, scope_);
    for (const auto& text : result.notes) note(result, text);
    return result;
  }

  static void refuse_via(const std::optional<script::Reference>& via) {
    if (via) throw error_at(via->name.location(), "VIA OPERATOR is not supported");
  }

  // A DDL step's targets are the names that variables have put into it. Names that the script
  // itself spells out are left out, so that its statements can be mended.
  void note_names(sql::Span nodes, const script::Text& text) {
    for (size_t i = 0; i < nodes.size(); ++i) {
      const auto& node = nodes[i];
      note_names(node.children, text);
      if (i > 0 && nodes[i - 1].is("PASSWORD")) {
        step_.secrets.push_back(node.string_value().value_or(""));
      }
      if (node.is_name() &&
          !text.is_verbatim(
              node.byte_offset,
              node.text.size() + (node.kind == sql::Node::Kind::QuotedName ? 1 : 0))) {
        step_.targets.insert(lower(node.text));
      }
    }
  }

  void add_statements(const script::Statement& statement, bool forgives_syntax, DdlGroup& group) {
    const auto& text = statement.sql;
    if (statement.generated_insert) {
      throw error_at(text.location(), "$INSERT needs rows, and the DDL operator has none");
    }
    try {
      note_names(sql::parse(text.value), text);
      for (auto& translated : sql::translate(text.value)) {
        group.locations.push_back(text.location(translated.nodes[0].byte_offset));
        group.statements.push_back(std::move(translated));
      }
    } catch (const sql::Error& error) {
      if (!error.is_syntax || !forgives_syntax) {
        throw error_at(text.location(error.byte_offset), error.what(), error.hint);
      }
      group.is_malformed = true;
    }
  }

  Ddl compile_ddl(const script::Clause& clause, const Operator& consumer) {
    Ddl ddl{{consumer.name, consumer.attributes.text("PrivateLogName")},
            access_,
            consumer.attributes.list("ErrorList")};
    const bool forgives_syntax = pg::is_listed(pg::Error({"42601"}), ddl.error_list);
    for (const auto& written : clause.branches[0].groups) {
      DdlGroup group{written.statements[0].sql.location()};
      std::string text;
      for (const auto& statement : written.statements) {
        add_statements(statement, forgives_syntax, group);
        text += statement.sql.value + '\n';
      }
      ddl.groups.push_back(std::move(group));
      step_.fingerprints.push_back(
          {fmt::format("statement group {}", ddl.groups.size()), hash_bytes(text)});
    }
    return ddl;
  }

  void compile_statement(const script::Clause& clause, const Operator& consumer, Load& load) {
    const auto& groups = clause.branches[0].groups;
    if (groups.size() > 1 || groups[0].statements.size() > 1) {
      throw error_at(groups.back().statements.back().sql.location(),
                     consumer.name + " takes exactly one INSERT");
    }
    for (const auto& option : groups[0].options) {
      note(consumer, option.words.value + " has no effect on this operator");
    }
    const auto& statement = groups[0].statements[0];
    load.statement = statement.sql;
    auto declared = table_attribute(consumer.attributes, "TargetTable");
    if (statement.generated_insert) {
      auto name = statement.sql;
      if (const auto variable = script::variable_value(*scope_.environment, "TargetTable",
                                                       clause.consumers[0].variables_version);
          name.value.empty() && !declared && variable && !variable->items.empty()) {
        name = variable->items[0];
      }
      if (name.value.empty() && !declared) throw consumer.lacks("TargetTable");
      load.table = name.value.empty()
                       ? *declared
                       : within(name, [&] { return sql::parse_table_name(name.value); });
    } else {
      load.insert =
          within(statement.sql, [&] { return sql::parse_load_insert(statement.sql.value); });
      load.table = sql::table_name(load.insert.table);
      if (load.insert.values.empty() &&
          (load.is_inserter || !consumer.attributes.is_on("WildcardInsert"))) {
        throw error_at(statement.sql.location(), "the INSERT has no values",
                       "list them, write $INSERT, or set WildcardInsert = 'Y' on a Load operator");
      }
    }
    if (!declared) return;
    if (same_word(declared->name, load.table.name) && load.table.schema.empty()) {
      load.table.schema = declared->schema;
    }
    if (!same_word(declared->name, load.table.name) ||
        (!declared->schema.empty() && !same_word(declared->schema, load.table.schema))) {
      note(consumer,
           fmt::format("rows go to {}, which the INSERT names, and not to the TargetTable {}",
                       load.table.describe(), declared->describe()));
    }
  }

  static void check_values(const Load& load) {
    std::optional<Fields> fields;
    if (load.source && !load.source->reader.fields.empty()) {
      fields.emplace(load.source->reader.fields, load.source->selected);
    }
    within(load.statement, [&] {
      for (const auto& value : load.insert.values) {
        if (fields) fields->check(value);
        const auto checked = sql::lower_casts(without_fields(value));
        sql::check_syntax(
            sql::compose("INSERT INTO t VALUES ($1)", {checked}, value.back().byte_offset));
      }
    });
  }

  static void compile_sessions(const Operator& consumer, Load& load) {
    const auto& attributes = consumer.attributes;
    const uint64_t least = std::max<uint64_t>(attributes.count("MinSessions").value_or(1), 1);
    const uint64_t most = attributes.count("MaxSessions").value_or(0);
    if (least > most_sessions) {
      throw attributes.error("MinSessions", fmt::format("is over the limit of {}", most_sessions));
    }
    if (most > 0 && most < std::max<uint64_t>(least, consumer.instances)) {
      throw attributes.error("MaxSessions", most < least ? "is less than MinSessions"
                                                         : "is less than the number of instances");
    }
    load.min_sessions = static_cast<uint32_t>(least);
    if (most > 0) load.max_sessions = static_cast<uint32_t>(std::min(most, most_sessions));
  }

  Load compile_load(const script::Clause& clause, const Operator& consumer,
                    const Operator* producer) {
    const auto& attributes = consumer.attributes;
    Load load{.speaker = {consumer.name, attributes.text("PrivateLogName")},
              .is_inserter = consumer.type == OperatorType::Inserter,
              .instances = consumer.instances,
              .access = access_,
              .uses_column_formats = attributes.choice("DateForm") != "AnsiDate",
              .log_table = table_attribute(attributes, "LogTable"),
              .limits = {1, 1}};
    if (!load.is_inserter) {
      load.error_table1 = table_attribute(attributes, "ErrorTable1");
      load.error_table2 = table_attribute(attributes, "ErrorTable2");
      load.keeps_error_tables = !attributes.is_on("DropErrorTable");
      load.pauses = attributes.is_on("PauseAcq");
      load.limits.rejected = error_limit(attributes);
    }
    if (producer != nullptr) {
      if (producer->type != OperatorType::FileReader) {
        throw error_at(producer->location,
                       producer->name + " is not a producer, and cannot follow FROM OPERATOR");
      }
      const auto& source = load.source.emplace(
          compile_source(scope_.step->queries[0], *producer, consumer.schema, *charset_));
      if (source.reader.has_error_file) load.limits.malformed = error_limit(producer->attributes);
      for (auto& part : fingerprints_of(source)) step_.fingerprints.push_back(std::move(part));
    } else if (load.is_inserter || load.pauses) {
      throw error_at(clause.location, consumer.name + " needs rows",
                     "add SELECT * FROM OPERATOR (a producer)");
    }
    compile_sessions(consumer, load);
    compile_statement(clause, consumer, load);
    check_values(load);
    step_.targets.insert(lower(load.table.describe()));
    step_.fingerprints.push_back(
        {"the INSERT", hash_bytes(lower(load.table.describe()) + '\n' + load.statement.value)});
    return load;
  }

  Scope scope_;
  const LogonContext* logons_;
  const std::string* charset_;
  Access access_;
  Step step_;
};

std::string charset_of(const script::Job& job) {
  if (!job.character_set) return "";
  try {
    return iconv_name(job.character_set->value);
  } catch (const Failure& failure) {
    throw error_at(
        job.character_set->location(), failure.what(),
        "use UTF8, UTF16, a Teradata name such as LATIN1252_0A, or a name that iconv -l lists");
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

}  // namespace

JobPlan compile(const script::Job& job, script::Environment& environment,
                const LogonContext& logons) {
  JobPlan plan{.checkpoint_interval = job.checkpoint_interval,
               .reject_exit_code = reject_exit_code(environment)};
  const auto charset = charset_of(job);
  for (const auto& step : job.steps) {
    plan.steps.push_back(StepCompiler({&job, &step, &environment}, logons, charset).run());
  }
  return plan;
}

}  // namespace convoy::plan
