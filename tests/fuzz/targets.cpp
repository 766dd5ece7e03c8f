#include "tests/fuzz/targets.h"

#include <array>

#include "common/messages/codec.h"
#include "common/messages/state.h"
#include "coordinator/launch/process.h"
#include "coordinator/legacy/convert.h"
#include "coordinator/plan/compile.h"
#include "coordinator/plan/rows.h"
#include "coordinator/script/parser.h"
#include "coordinator/sql/casts.h"
#include "worker/formats/splitter.h"
#include "worker/operators/batcher.h"

namespace convoy::fuzz {
namespace {

using Kind = script::Source::Kind;

// As a file's text is once it has been read.
script::SourcePtr source_of(std::string_view text, Kind kind = Kind::Script) {
  if (!is_storable(text)) throw Failure("no text");
  return std::make_shared<const script::Source>(script::Source{"input", std::string(text), kind});
}

plan::JobPlan compile(std::string_view text, std::string_view variables = {}) {
  // These would read whatever files the input names.
  for (const auto* word : {"include", "s3configdir"}) {
    if (lower(std::string(text).append(variables)).find(word) != std::string::npos) {
      throw Failure("it names a file");
    }
  }
  script::Environment environment{.job_id = "job-1"};
  environment.variables.read(source_of(variables, Kind::Variables));
  return plan::compile(script::parse_job(source_of(text), environment), environment, {});
}

void scripts(std::string_view bytes) { compile(bytes); }

void variables(std::string_view bytes) {
  compile(
      "DEFINE JOB j (APPLY $INSERT TO OPERATOR ($LOAD) SELECT * FROM OPERATOR ($FILE_READER) "
      "@Where;);",
      bytes);
}

void statements(std::string_view bytes) {
  for (const auto& statement : sql::translate(source_of(bytes)->text)) {
    if (statement.kind == sql::Statement::Kind::Plain) {
      sql::print(sql::lower_casts(statement.nodes));
    }
  }
}

void utilities(std::string_view bytes) {
  const auto source = source_of(bytes);
  compile(legacy::convert({.utility = legacy::utility_of(*source),
                           .source = source,
                           .read_file = [&](const auto&) { return source_of(bytes); }})
              .script);
}

// Takes one of `count` choices from the front of the input.
size_t choose(std::string_view& bytes, size_t count) {
  if (bytes.empty()) throw Failure("too short");
  return static_cast<uint8_t>(std::exchange(bytes, bytes.substr(1))[0]) % count;
}

// Through a scanner's and a producer's work, into a column of each kind.
void read_records(std::string_view bytes, const std::string& schema,
                  const std::string& attributes) {
  static std::map<std::string, StepPlan> plans;
  auto& plan = plans[schema + attributes];
  if (plan.sources.empty()) {
    const auto job = compile("DEFINE JOB j (DEFINE SCHEMA s (" + schema +
                             "); APPLY $INSERT 't' TO OPERATOR ($LOAD) SELECT * FROM OPERATOR " +
                             "($FILE_READER(s) ATTR (FileName = 'f', MaxRecordSize = 100000, "
                             "RecordErrorFileName = 'e', " +
                             attributes + ")););");
    plan = {plan::declared_rows(std::get<plan::Transfer>(job.steps.at(0).work)).value().sources,
            {},
            {TargetPlan()}};
  }
  const auto& fields = plan.sources[0].reader.fields;
  auto& slots = plan.targets[0].slots;
  slots.clear();
  const size_t first_kind = choose(bytes, 16);
  for (size_t i = 0; i < fields.size(); ++i) {
    const auto kind =
        static_cast<TypeKind>((first_kind + i) % (static_cast<size_t>(TypeKind::Bytea) + 1));
    slots.push_back({"",
                     {.operation = Operation::Field, .index = static_cast<int64_t>(i)},
                     {kind, -1, "", kind != TypeKind::Text && kind != TypeKind::Bytea}});
  }
  plan.sources[0].reader.split_bytes = 1 + choose(bytes, 256) * 4;
  const auto file = launch::memory_file(bytes);
  Splitter splitter(plan.sources[0].reader, {.path = launch::path_of(file)});
  splitter.hold_all();
  for (Scanned scanned; !scanned.ends_file;) {
    auto held = std::make_shared<Buffer>();
    scanned = splitter.cut(*held);
    try {
      for (Batcher batcher(plan, 0, scanned.split, held); !batcher.next().batch.ends_split;) {
      }
    } catch (const Failure& failure) {
      throw std::logic_error(std::string("the reader disagrees with the splitter: ") +
                             failure.what());
    }
  }
}

void delimited(std::string_view bytes) {
  constexpr std::array dialects{
      "Format = 'Delimited'",
      "Format = 'Delimited', TextDelimiter = ',', QuotedData = 'Optional'",
      "Format = 'Delimited', TextDelimiter = ',', QuotedData = 'Yes', QuotesSpanLines = 'No', "
      "AcceptMissingColumns = 'Yes'",
      "Format = 'Delimited', TextDelimiter = '||', EscapeTextDelimiter = '\\', QuotedData = "
      "'Optional', EscapeQuoteDelimiter = '\\', TrimColumns = 'Both', TruncateColumnData = 'Yes'",
      "Format = 'Delimited', TextDelimiter = ';', Spellings = ['a=1.234,5', 'b=DD/MM/YY'], "
      "NullText = 'NA', SkipBlankRows = 'Yes'",
      "Format = 'JSONLines'"};
  const auto* const dialect = dialects.at(choose(bytes, dialects.size()));
  read_records(bytes, "a VARCHAR(40), b VARCHAR(40), c VARCHAR(5)", dialect);
}

void binary(std::string_view bytes) {
  constexpr std::array schemas{
      "a INTEGER, b VARCHAR(9), c DECIMAL(9,2)",
      "a NUMBER, b DECIMAL(38,10), c FLOAT, d INTDATE",
      "a TIMESTAMP(3) WITH TIME ZONE, b TIME(0), c ANSIDATE",
      "a INTERVAL DAY(2) TO SECOND(2), b INTERVAL YEAR TO MONTH, c CHAR(3)",
      "a PERIOD(DATE), b PERIOD(TIMESTAMP(2) WITH TIME ZONE), c PERIOD(TIME(0))",
      "a VARBYTE(9), b BLOB(99), c CLOB(99), d BYTE(2)",
      "a VARDATE(20) FORMATIN('DD-MMM-YY HH:MI') FORMATOUT('YYYY-MM-DD'), b BYTEINT"};
  constexpr std::array formats{"Binary", "Binary4", "Formatted", "Unformatted", "Text"};
  const auto* const schema = schemas.at(choose(bytes, schemas.size()));
  const std::string format = formats.at(choose(bytes, formats.size()));
  const auto* const indicators = choose(bytes, 2) == 0 ? "N" : "Y";
  read_records(bytes, schema, "Format = '" + format + "', IndicatorMode = '" + indicators + "'");
}

template <class Message>
void pass_on(std::string_view bytes) {
  const auto once = encode(decode<Message>(bytes));
  if (encode(decode<Message>(once)) != once) {
    throw std::logic_error("a message changes as it is passed on");
  }
}

void messages(std::string_view bytes) {
  constexpr std::array<Target, 8> kinds{pass_on<Bootstrap>, pass_on<Order>,   pass_on<Report>,
                                        pass_on<Request>,   pass_on<Reply>,   pass_on<Downstream>,
                                        pass_on<Upstream>,  pass_on<JobState>};
  const auto kind = kinds.at(choose(bytes, kinds.size()));
  message_bytes(bytes);
  kind(bytes);
}

}  // namespace

const std::map<std::string, Target>& targets() {
  static const std::map<std::string, Target> all{{"scripts", scripts},     {"variables", variables},
                                                 {"sql", statements},      {"utilities", utilities},
                                                 {"delimited", delimited}, {"binary", binary},
                                                 {"messages", messages}};
  return all;
}

void feed(Target target, std::string_view bytes) {
  try {
    target(bytes);
  } catch (const Failure&) {
    return;
  }
}

}  // namespace convoy::fuzz
