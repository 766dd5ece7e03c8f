#include "coordinator/program/parameters.h"

#include <fmt/format.h>

#include "common/formats/record_reader.h"
#include "common/formats/splitter.h"
#include "coordinator/plan/compile.h"
#include "coordinator/plan/rows.h"
#include "coordinator/script/build.h"
#include "coordinator/sql/parse/macro.h"

namespace convoy::program {
namespace {

// The job's own target may take no such statement, so one that takes any record stands in.
plan::Transfer compile_source(script::Job job) {
  auto& step = job.steps.at(0);
  const auto place = step.clauses.at(0).location;
  const auto& layout = step.definitions.schemas.at(0).schema;
  if (!step.queries.at(0).items.empty() || layout.columns.empty()) {
    throw script::error_on_line(
        place, "NULLIF, a computed field or TABLE is not supported for a statement's parameters",
        "list plain fields, and compute values in the statement", FailureKind::Unsupported);
  }
  step.clauses = {{place, {}, {{{"$SCHEMAP", place}}}}};
  script::Environment environment;
  return std::get<plan::Transfer>(
      plan::compile(script::with_variables(job, environment), environment, {}).steps[0].work);
}

bool is_bytes(const script::ColumnType& type) {
  return is_one_of(type.name, {"BYTE", "VARBYTE", "BLOB"});
}

std::string sql_of(const script::ColumnType& type) {
  if (type.name == "ANSIDATE") return "DATE";
  const size_t first_word = std::min(type.name.find(' '), type.name.size());
  const auto sizes = type.sizes.empty() ? "" : fmt::format("({})", fmt::join(type.sizes, ", "));
  return type.name.substr(0, first_word) + sizes + type.name.substr(first_word);
}

// A reader gives bytes as \x and their digits.
std::string literal_of(Value value, const script::ColumnType& type) {
  if (!value) return "NULL";
  if (is_bytes(type) && value->starts_with("\\x")) return fmt::format("'{}'XB", value->substr(2));
  return '\'' + replace_all(*value, "'", "''") + '\'';
}

}  // namespace

struct Parameters::State {
  plan::Source source;
  std::string path;
  std::optional<Splitter> splitter;
  Scanned scanned;
  Buffer bytes;
  std::unique_ptr<RecordReader> reader;
  uint64_t records_left = 0;
  uint64_t line = 0;
  std::vector<sql::Macro::Parameter> fields;
  std::vector<sql::Tokens> values;
};

Parameters::Parameters(const script::Job& import) : state_(std::make_unique<State>()) {
  const auto transfer = compile_source(import);
  auto& source = state_->source = transfer.sources.at(0);
  source.reader = plan::declared_rows(transfer).value().sources.at(0).reader;
  state_->path = std::get<plan::FileInput>(source.input).name;
  state_->records_left = source.reader.most_records;
  for (const auto& [name, type] : source.schema.columns) {
    state_->fields.push_back({name.value, sql::tokenize(sql_of(type))});
  }
  state_->values.resize(state_->fields.size());
}

Parameters::~Parameters() = default;

const std::string& Parameters::path() const { return state_->path; }

std::string Parameters::place() const {
  return fmt::format("{}:{}", printable(path()), state_->line);
}

bool Parameters::next() {
  auto& state = *state_;
  if (state.records_left == 0) return false;
  if (!state.splitter) {
    const Scan scan{.path = state.path,
                    .skip_records = std::get<plan::FileInput>(state.source.input).skip_rows};
    state.splitter.emplace(state.source.reader, scan).hold_all();
  }
  RecordReader::Record record;
  while (!state.reader || !state.reader->next(record)) {
    if (state.scanned.ends_file) return false;
    state.bytes.truncate(0);
    state.scanned = state.splitter->cut(state.bytes, state.records_left);
    state.reader = make_reader(state.source.reader, state.scanned.split.field_places);
    state.reader->open(state.scanned.split, state.bytes.view());
  }
  --state.records_left;
  state.line = record.line;
  const auto bad = [&](const std::string& problem) {
    return BadRecord(fmt::format("{}: {}", place(), problem));
  };
  if (record.shape == RecordReader::Shape::Malformed) throw bad(record.problem);
  if (record.refusal) throw bad(record.refusal->message);
  for (size_t i = 0; i < state.values.size(); ++i) {
    const auto& [name, type] = state.source.schema.columns[i];
    if (!is_storable(*record.fields[i])) {
      throw bad(fmt::format("{} is not text in the session's character set", name.value));
    }
    state.values[i] = sql::tokenize(literal_of(record.fields[i], type));
  }
  return true;
}

sql::Tokens Parameters::bind(sql::Span statement) const {
  const sql::Macro macro{.parameters = state_->fields,
                         .statements = {{statement.begin(), statement.end()}}};
  return sql::bind_arguments(macro, {state_->values.begin(), state_->values.end()}).at(0);
}

}  // namespace convoy::program
