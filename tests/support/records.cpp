#include "tests/support/records.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "common/formats/record_reader.h"
#include "common/formats/record_writer.h"
#include "common/formats/splitter.h"
#include "common/text.h"
#include "coordinator/plan/layout/schema.h"
#include "coordinator/script/parser.h"

namespace convoy::test {

namespace fs = std::filesystem;

ScratchFolder::ScratchFolder() : path(fs::temp_directory_path() / "convoy-test.XXXXXX") {
  if (::mkdtemp(path.data()) == nullptr) throw file_failure(path, "create");
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

std::string ScratchFolder::write(const std::string& name, std::string_view content) const {
  File(*this / name, O_WRONLY | O_CREAT | O_TRUNC).write(content);
  return *this / name;
}

std::string ScratchFolder::list() const {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(path)) names.insert(entry.path().filename());
  std::string text;
  for (const auto& name : names) text += name + " ";
  return text;
}

std::vector<SchemaField> fields_of(const std::string& columns, RecordFormat format,
                                   const std::string& charset) {
  script::Environment environment;
  const auto text = "USING CHARACTER SET UTF8 DEFINE JOB j (DEFINE SCHEMA s\n" + columns +
                    "\n; APPLY ('') TO OPERATOR ($DDL););";
  const auto job = script::parse_job(
      std::make_shared<const script::Source>(script::Source{"job", text}), environment);
  return plan::fields_of(job.definitions.schemas.at(0).schema, format, charset);
}

ReaderPlan reader_for(const WriterPlan& plan) {
  return {.dialect = plan.dialect,
          .fields = plan.fields,
          .charset = plan.charset,
          .format = plan.format,
          .has_indicators = plan.has_indicators};
}

std::string write_rows(const WriterPlan& plan, const std::vector<Row>& rows) {
  RecordWriter writer(plan);
  Buffer out;
  int64_t place = 0;
  for (const auto& row : rows) {
    std::vector<Value> values;
    for (const auto& value : row) values.push_back(value ? Value(*value) : Value());
    const size_t before = out.size();
    if (const auto cause = writer.write(values, ++place, out)) {
      if (out.size() != before) throw std::logic_error("a refused record left bytes behind");
      throw Failure(fmt::format("refused: {}: {}", cause->field, cause->message));
    }
  }
  return std::string(out.view());
}

std::string show(const Row& row) {
  std::string text;
  for (const auto& value : row) text += value ? "[" + *value + "]" : "-";
  return text + '\n';
}

namespace {

std::string show(const RecordReader::Record& record) {
  if (record.shape == RecordReader::Shape::Malformed) return "malformed: " + record.problem + '\n';
  if (record.refusal) {
    return fmt::format("refused: {}: {}\n", record.refusal->field, record.refusal->message);
  }
  Row row;
  for (const auto& value : record.fields) {
    row.push_back(value ? std::optional(std::string(*value)) : std::nullopt);
  }
  return test::show(row);
}

}  // namespace

std::string read_scan(const ReaderPlan& plan, const Scan& scan,
                      const std::function<void()>& while_waiting,
                      const std::function<void(const Split&)>& after_split) {
  std::string out;
  try {
    Splitter splitter(plan, scan, while_waiting);
    const auto reader = make_reader(plan);
    for (bool ended = false; !ended;) {
      Buffer bytes;
      const auto [split, ends_file, skip_left] = splitter.cut(bytes, scan.most_records);
      ended = ends_file;
      if (!split.held) {
        bytes.grow(File(scan.path, O_RDONLY)
                       .read_at(bytes.room(split.bytes), split.bytes, split.id.byte_offset));
      }
      reader->open(split, bytes.view());
      for (RecordReader::Record record; reader->next(record);) out += show(record);
      if (reader->lines() != split.lines) return "the splitter and the reader count differently";
      if (after_split) after_split(split);
    }
  } catch (const Failure& failure) {
    return failure.what();
  }
  return out;
}

std::string read_bytes(const ReaderPlan& plan, std::string_view content, const std::string& name) {
  const ScratchFolder folder;
  return replace_all(read_scan(plan, {.path = folder.write(name, content)}), folder / "", "");
}

}  // namespace convoy::test
