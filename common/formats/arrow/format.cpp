#include "common/formats/arrow/format.h"

#include <fmt/core.h>

#include <filesystem>

#include "common/convert/numbers.h"
#include "common/formats/arrow/program_link.h"
#include "common/formats/names.h"
#include "common/formats/typed/typed_reader.h"
#include "common/formats/typed/typed_writer.h"
#include "common/hex.h"
#include "common/short_list.h"
#include "common/types/plain_types.h"

namespace convoy {
namespace {

using namespace std::string_view_literals;
using arrow_channel::Kind;
using typed::Tag;

const FileFormat::Option nanoseconds{
    nanoseconds_attribute, "nanoseconds", "reject|round",
    "For Parquet and Arrow: whether a time that is finer than PostgreSQL's microseconds costs its "
    "row, or is rounded"};

std::string without_percent_escapes(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_escape = text[i] == '%' && i + 2 < text.size() && hex_value(text[i + 1]) >= 0 &&
                           hex_value(text[i + 2]) >= 0;
    plain += is_escape ? from_hex(text.substr(i + 1, 2)) : std::string(1, text[i]);
    i += is_escape ? 2 : 0;
  }
  return plain;
}

// As in lake/region=eu/a.parquet. A column of the file wins, and so does a deeper folder.
void add_folder_columns(const std::string& path, FileSchema& schema) {
  auto& columns = schema.columns;
  const size_t own = columns.size();
  for (auto folder = std::filesystem::path(path).lexically_normal().parent_path();
       folder.has_relative_path(); folder = folder.parent_path()) {
    const auto text = folder.filename().string();
    const size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos) continue;
    const auto name = without_percent_escapes(text.substr(0, equals));
    if (std::ranges::any_of(columns,
                            [&](const auto& column) { return same_word(column.name, name); })) {
      continue;
    }
    const auto value = without_percent_escapes(text.substr(equals + 1));
    columns.insert(
        columns.begin() + static_cast<ptrdiff_t>(own),
        {name, type_called("text"), false, value == "__HIVE_DEFAULT_PARTITION__" ? "" : value});
  }
}

FileSchema receive_schema(ArrowProgram& program, const std::string& path) {
  Buffer body;
  program.receive(body);
  auto rest = body.view();
  FileSchema schema;
  if (const auto rows = typed::take(rest); rows.tag != Tag::Null) schema.rows = rows.as<int64_t>();
  schema.version = typed::take(rest).as<uint64_t>();
  for (auto groups = typed::take(rest).data; !groups.empty();) {
    schema.group_rows.push_back(typed::take(groups).as<uint64_t>());
  }
  while (!rest.empty()) {
    auto& column = schema.columns.emplace_back();
    column.name = typed::take(rest).data;
    column.type = type_called(std::string(typed::take(rest).data));
    column.may_have_nanoseconds = typed::take(rest).as<bool>();
  }
  add_folder_columns(path, schema);
  return schema;
}

class RowStream final : public ByteStream {
 public:
  RowStream(InputFile& file, const ReaderPlan& plan, const FilePart& part)
      : program_(plan.file.name, file) {
    const auto schema = receive_schema(program_, file.name());
    if (part.version != 0 && part.version != schema.version) throw changed_while_read(file.name());
    const auto& columns = schema.columns;
    std::vector<std::string> names;
    for (const auto& column : columns) names.push_back(column.name);
    const auto keys = keys_of(plan);
    const auto places = match_names(keys, names);
    Buffer body;
    for (const uint64_t number : {plan.max_record_bytes, part.first_group, part.end_group}) {
      typed::add(body, Tag::Integer, number);
    }
    for (size_t i = 0; i < keys.size(); ++i) {
      const auto place = places[i];
      if (place ? std::ranges::count(names, names[*place]) > 1
                : plan.missing_fields == Tolerance::Refuse) {
        throw Failure(fmt::format("{}: the file has {} column {}", printable(file.name()),
                                  place ? "more than one" : "no", show_value(keys[i])),
                      "it has " + short_list(names, printable));
      }
      if (place && !columns[*place].constant) {
        typed::add(body, Tag::Integer, *place);
      } else if (const auto text = place ? columns[*place].constant.value_or("") : "";
                 text.empty()) {
        typed::add_null(body);
      } else {
        typed::add_text(body, is_storable(text) ? Tag::Text : Tag::RawText, text);
      }
    }
    program_.send(Kind::Select, body.view());
  }

  bool read(Buffer& out, size_t /*wanted*/) override {
    has_ended_ = has_ended_ || program_.receive(out) == Kind::Done;
    return !has_ended_;
  }

 private:
  ArrowProgram program_;
  bool has_ended_ = false;
};

class Encoder final : public FileEncoder {
 public:
  Encoder(const WriterPlan& plan, const Output& output)
      : program_(plan.file.name == "Arrow" && lower(plan.path).ends_with(".arrows")
                     ? "ArrowStream"
                     : plan.file.name,
                 output) {
    Buffer body;
    for (const auto& field : plan.fields) {
      const auto type = written_type(field);
      const DeclaredDigits digits(type.modifier);
      const bool has_digits = type.kind == TypeKind::Numeric && type.modifier >= 0;
      typed::add_text(body, Tag::Text, field.name);
      typed::add(body, Tag::Integer, static_cast<int64_t>(type.kind));
      typed::add_text(body, Tag::Text, type.name);
      typed::add(body, Tag::Integer, int64_t{has_digits ? digits.whole_digits + digits.scale : 0});
      typed::add(body, Tag::Integer, int64_t{has_digits ? digits.scale : 0});
      typed::add(body, Tag::Bool, is_array(field));
    }
    program_.send(Kind::Schema, body.view());
  }

  void write(std::string_view rows) override { program_.send(Kind::Rows, rows); }
  void finish() override { program_.finish(); }

 private:
  ArrowProgram program_;
};

FileSchema describe(const std::string& format, InputFile& file) {
  ArrowProgram program(format, file);
  auto schema = receive_schema(program, file.name());
  program.finish();
  return schema;
}

std::unique_ptr<ByteStream> decode(InputFile& file, const ReaderPlan& plan, const FilePart& part) {
  return std::make_unique<RowStream>(file, plan, part);
}

std::unique_ptr<FileEncoder> encode(const WriterPlan& plan, const Output& output) {
  return std::make_unique<Encoder>(plan, output);
}

// Text may start with these four letters too, but no control character follows them there.
bool is_parquet(InputFile& file) {
  if (!file.starts_with("PAR1") && !file.starts_with("PARE")) return false;
  Buffer start;
  while (start.size() < 64 && file.read(start.size(), 64 - start.size(), start)) file.wait();
  return start.size() == 4 ||
         std::ranges::any_of(start.view(), [](char c) { return is_ascii(c) && c < '\t'; });
}

bool is_arrow(InputFile& file) {
  return file.starts_with("ARROW1\0"sv) || file.starts_with("\xFF\xFF\xFF\xFF");
}

}  // namespace

FileFormat parquet_format() {
  return {.name = "Parquet",
          .endings = {"parquet", "parq", "pq"},
          .options = {nanoseconds},
          .recognizes = is_parquet,
          .describe = [](InputFile& file) { return describe("Parquet", file); },
          .decode = decode,
          .encode = encode};
}

FileFormat arrow_format() {
  return {.name = "Arrow",
          .endings = {"arrow", "arrows", "feather"},
          .options = {nanoseconds},
          .recognizes = is_arrow,
          .describe = [](InputFile& file) { return describe("Arrow", file); },
          .decode = decode,
          .encode = encode};
}

}  // namespace convoy
