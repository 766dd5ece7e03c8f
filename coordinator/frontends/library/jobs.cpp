#include "coordinator/frontends/library/jobs.h"

#include <fmt/core.h>

#include "common/library_channel.h"
#include "coordinator/script/build.h"

namespace convoy::library {
namespace {

using script::own_text;

// A job whose one operator of its own stands for the calling program. A template would take
// attributes from the job's variables, and could then misread the rows.
script::Job job_with_program(std::string name, std::string type, std::string quoting) {
  script::Reference rows;
  script::set(rows, "FileName", own_text(std::string(library_rows_path)));
  script::set(rows, "Format", own_text("Delimited"));
  script::set(rows, "QuotedData", own_text(std::move(quoting)));
  return {.name = own_text(std::move(name)),
          .definitions = {.operators = {{.name = own_text("program"),
                                         .type = own_text(std::move(type)),
                                         .attributes = std::move(rows.attributes)}}},
          .steps = {{.name = own_text("MAIN_STEP")}}};
}

}  // namespace

script::Job loader_job(const std::string& type, const std::vector<std::string>& dml,
                       const std::vector<std::string>& fields) {
  auto job = job_with_program("pushed", "DATACONNECTOR PRODUCER", "Optional");
  auto& program = job.definitions.operators[0];
  program.schema.kind = script::Schema::Kind::Columns;
  for (size_t i = 0; i < fields.size(); ++i) {
    program.schema.columns.push_back(
        {script::given_value(fmt::format("fields[{}]", i), fields[i]), {"CLOB"}});
  }
  script::Group group;
  for (size_t i = 0; i < dml.size(); ++i) {
    group.statements.push_back({script::given_sql(fmt::format("dml[{}]", i), dml[i])});
  }
  job.steps[0].clauses = {script::apply(std::move(group), {own_text('$' + upper(type))})};
  job.steps[0].queries = {{.producer = {program.name}}};
  return job;
}

script::Job exporter_job(const std::string& query) {
  auto job = job_with_program("pulled", "DATACONNECTOR CONSUMER", "Yes");
  script::Reference writer{job.definitions.operators[0].name};
  script::set(writer, "WriteHeader", own_text("Yes"));
  script::Reference reader{own_text("$EXPORT")};
  script::set(reader, "SelectStmt", script::given_sql("the query", query));
  job.steps[0].clauses = {{.consumers = {std::move(writer)}}};
  job.steps[0].queries = {{.producer = std::move(reader)}};
  return job;
}

script::Text variable(const std::string& name, std::string value) {
  return script::given_value("the variable " + name, std::move(value));
}

}  // namespace convoy::library
