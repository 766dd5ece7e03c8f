#include "coordinator/sniff/typed_file.h"

#include <fmt/core.h>

#include "common/batch/typed_text.h"
#include "common/formats/file_format.h"
#include "common/formats/splitter.h"
#include "common/formats/typed/typed_reader.h"
#include "common/hash.h"
#include "common/stores/store.h"
#include "coordinator/sniff/question.h"

namespace convoy::sniff {
namespace {

// Calls `take` with the number and the values of each row. Returns how many there are.
int64_t read_rows(ReaderPlan plan, const Scan& scan, const std::vector<std::string>& columns,
                  const std::function<void(int64_t row, std::string_view values)>& take) {
  plan.keys = columns;
  Splitter splitter(plan, scan);
  int64_t rows = 0;
  Buffer bytes;
  for (Scanned scanned; !scanned.ends_file; bytes.truncate(0)) {
    scanned = splitter.cut(bytes);
    for (auto rest = bytes.view(); !rest.empty();) {
      take(++rows, typed::values_of(typed::take_row(rest)));
    }
  }
  return rows;
}

// No spelling applies to it, so it is text unless it is written as PostgreSQL writes its type.
void add_folder_value(const std::string& text, const Place& place, Evidence& seen) {
  using enum Evidence::Sign;
  seen.add(text, place, Written::AsCell);
  if (seen[FancyDate] + seen[FancyNumber] + seen.short_orders().total() > 0 ||
      !seen.units().empty()) {
    seen.note(Conflict, text, place);
  }
}

uint64_t hash_of(InputFile& file) {
  uint64_t hash = 0;
  Buffer block;
  for (uint64_t at = 0; file.read(at, size_t{1} << 20, block); block.truncate(0)) {
    hash = hash * 31 + hash_bytes(block.view());
    at += block.size();
  }
  return hash;
}

OpenQuestions about_nanoseconds(const std::string& path, int64_t row, const std::string& field,
                                typed::Value value, const Target& target) {
  Buffer text;
  typed::append_text(value, text);
  std::vector<Answer> answers{{"--nanoseconds", "round", "they are rounded to microseconds"},
                              {"--nanoseconds", "reject", "such rows are rejected"}};
  if (!target.type) {
    answers.push_back({"--type", target.column + "=text", "the column keeps every digit, as text"});
  }
  return {fmt::format("{}:{}: column {}: {} has nanoseconds, which PostgreSQL cannot hold",
                      printable(path), row, printable(field), show_value(text.view())),
          std::move(answers)};
}

}  // namespace

void sniff_typed_file(Group& file, const Sniffer& sniffer) {
  auto& [paths, layout, findings, readings, key_sets] = file;
  const auto& path = paths[0];
  const Scan scan{.path = path, .location = sniffer.declared.path_to_open(path)};
  auto& format = layout.reader.file;
  const auto input = open_input_file(scan, layout.reader.store);
  const auto schema = describe_file(*input, *file_format_named(format.name));
  const auto& columns = schema.columns;
  for (const auto& column : columns) layout.names.push_back(column.name);
  layout.width = columns.size();
  const auto targets = sniffer.targets(layout, layout.names);
  readings.resize(columns.size());
  const bool is_settled = !option_of(format, nanoseconds_attribute).empty();
  bool has_nanoseconds_for_text = false;
  std::vector<size_t> doubted;
  std::vector<std::string> doubted_names;
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto& [name, type, may_have_nanoseconds, constant] = columns[i];
    const auto& target = targets[i];
    if (!target.column.empty() && std::ranges::count(layout.names, name) > 1) {
      throw Failure(fmt::format("{}: the file has more than one column {}", printable(path),
                                show_value(name)));
    }
    findings.add_key(
        name, constant && !target.type ? Evidence::Interest::Type : Evidence::Interest::None);
    if (constant) {
      add_folder_value(*constant, {path, 1}, findings.fields[i]);
    } else if (type.name != "unknown") {
      findings.fields[i].stated_types.emplace(type.name, path);
    }
    if (!may_have_nanoseconds || target.column.empty() || is_settled) continue;
    if (target.type && (target.type->kind == TypeKind::Text || target.type->name == "text[]")) {
      has_nanoseconds_for_text = true;
    } else if (!target.type || !target.type->name.starts_with("json")) {
      doubted.push_back(i);
      doubted_names.push_back(name);
    }
  }
  const auto check_row = [&](int64_t row, std::string_view values) {
    for (const size_t i : doubted) {
      const auto value = typed::take(values);
      if (typed::has_nanoseconds(value)) {
        throw about_nanoseconds(path, row, columns[i].name, value, targets[i]);
      }
    }
  };
  findings.records = schema.rows && doubted.empty()
                         ? *schema.rows
                         : read_rows(layout.reader, scan, doubted_names, check_row);
  // No other column has any, so nothing is rounded.
  if (has_nanoseconds_for_text) format.options.push_back({nanoseconds_attribute, "round"});
  // Only by its content can one load of a pipe be told from another.
  if (scan.location != path || path.starts_with("/dev/")) findings.hash = hash_of(*input);
}

}  // namespace convoy::sniff
