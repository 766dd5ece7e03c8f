#include "coordinator/plan/layout/writer.h"

#include <fmt/core.h>

#include <filesystem>

#include "common/formats/field_layout.h"
#include "common/formats/output_names.h"
#include "common/stores/archives/container.h"
#include "common/text.h"
#include "coordinator/plan/layout/reader.h"
#include "coordinator/plan/layout/schema.h"

namespace convoy::plan {
namespace {

namespace fs = std::filesystem;

uint64_t size_limit(const Attributes& attributes) {
  if (!attributes.has("FileSizeMax")) return unlimited;
  auto text = lower(trim(attributes.text("FileSizeMax")));
  if (text.ends_with('b')) text.pop_back();
  const size_t power = text.empty() ? 0 : std::string_view("kmg").find(text.back()) + 1;
  if (power > 0) text.pop_back();
  const int64_t count = parse_integer(trim(text)).value_or(-1);
  if (count < 0 || count > INT64_MAX >> (10 * power)) {
    throw attributes.error("FileSizeMax", "must be a number of bytes, such as '500000' or '64M'");
  }
  return count == 0 ? unlimited : static_cast<uint64_t>(count) << (10 * power);
}

LobFiles compile_lobs(const fs::path& output, const Attributes* selector) {
  LobFiles lobs{.folder = output.parent_path(), .base_name = output.filename()};
  if (selector == nullptr) return lobs;
  for (const auto* name : {"LobFileBaseName", "LobFileExtension"}) {
    if (selector->text(name).find('/') == std::string::npos) continue;
    throw selector->error(name, "cannot name a folder", "LobDirectoryPath does that");
  }
  if (selector->has("LobDirectoryPath")) {
    lobs.folder = fs::absolute(selector->text("LobDirectoryPath"));
  }
  if (selector->has("LobFileBaseName")) lobs.base_name = selector->text("LobFileBaseName");
  lobs.extension = selector->text("LobFileExtension");
  lobs.adds_mark = selector->is_on("AddBOMToFile");
  return lobs;
}

// A spreadsheet that read the quotes in another way could find a formula inside a value.
void check_spreadsheet(const WriterPlan& plan, const Attributes& attributes) {
  const auto refusal = [&](std::string_view problem, std::string hint = {}) {
    return attributes.error("ForSpreadsheet", problem, std::move(hint));
  };
  if (plan.format != RecordFormat::Delimited) throw refusal("is only for delimited files");
  const auto& dialect = plan.dialect;
  if (dialect.quoting == Quoting::No || dialect.open_quote != "\"" || dialect.close_quote != "\"" ||
      !is_one_of(dialect.quote_escape, {"", "\""})) {
    throw refusal("needs the quotes of standard CSV",
                  "set QuotedData = 'Optional', and no quote marks or escape of your own");
  }
  if (!has_byte_order_mark(plan.charset)) {
    throw refusal(fmt::format("writes a byte order mark, and {} has none", plan.charset),
                  "start the script with USING CHARACTER SET UTF8");
  }
}

void check_file_format(const WriterPlan& plan, const Attributes& attributes) {
  if (container_by_name(plan.path) != Container()) {
    throw attributes.error("FileName",
                           "asks for compression, and " + plan.file.name + " is written as it is",
                           "leave that ending out");
  }
  if (plan.appends) {
    throw attributes.error("OpenMode", "cannot be WriteAppend for " + plan.file.name);
  }
}

}  // namespace

bool has_byte_order_mark(const std::string& charset) {
  return is_one_of(charset, {"", "UTF-16", "UTF-16LE", "UTF-16BE"});
}

WriterPlan compile_writer(const Operator& writer, const std::string& charset,
                          const Attributes* selector, const std::string& name) {
  const auto& attributes = writer.attributes;
  const auto format = compile_format(writer);
  if (name.empty() && !attributes.has("FileName")) throw writer.lacks("FileName");
  const auto path =
      name.empty()
          ? fs::absolute(fs::path(attributes.text("DirectoryPath")) / attributes.text("FileName"))
          : fs::path(name);
  WriterPlan plan{.format = format,
                  .path = path,
                  .dialect = is_fixed_layout(format) ? Dialect() : compile_dialect(writer, charset),
                  .charset = charset,
                  .has_indicators = is_fixed_layout(format) && attributes.is_on("IndicatorMode"),
                  .appends = attributes.choice("OpenMode") == "WriteAppend",
                  .instances = writer.instances,
                  .max_file_bytes = size_limit(attributes),
                  .lobs = compile_lobs(path, selector),
                  .has_header = attributes.is_on("WriteHeader"),
                  .is_for_spreadsheet = attributes.is_on("ForSpreadsheet"),
                  .file = compile_file_format(writer)};
  if (plan.is_for_spreadsheet) check_spreadsheet(plan, attributes);
  if (!plan.file.name.empty()) check_file_format(plan, attributes);
  if (plan.has_header && (is_fixed_layout(format) || format == RecordFormat::JsonLines)) {
    throw attributes.error("WriteHeader", "is only for delimited files");
  }
  if (names_unwritable_format(plan.path)) {
    throw attributes.error("FileName", "names a bzip2, xz or tar file, which Convoy cannot write",
                           "end it in .gz, .zst or .zip, or in none of these for a plain file");
  }
  if (plan.appends && output_compression_of(plan.path) == OutputCompression::Zip &&
      plan.max_file_bytes == unlimited) {
    throw attributes.error("OpenMode", "cannot be WriteAppend for a zip file",
                           "a file that ends in .gz or .zst can be added to");
  }
  return plan;
}

void check_fields(const WriterPlan& plan) {
  if (plan.fields.empty()) throw usage_failure("there are no columns to write");
  for (auto field : plan.fields) {
    if (plan.format == RecordFormat::Text) field.layout = as_padded(field.layout, plan.charset);
    if (auto misfit = find_misfit(field, plan.format)) {
      throw usage_failure(misfit->what(), misfit->hint);
    }
  }
}

}  // namespace convoy::plan
