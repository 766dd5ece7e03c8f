#include "coordinator/run/transfer/mapping.h"

#include <fmt/core.h>
#include <fstream>

namespace convoy::run {
namespace {

using Dump = plan::Mapping::Dump;

std::optional<std::string> unescape(std::string_view field) {
  if (field == "\\N") return std::nullopt;
  std::string value;
  for (size_t i = 0; i < field.size(); ++i) {
    const bool is_escape = field[i] == '\\' && i + 1 < field.size();
    const size_t letter =
        is_escape ? std::string_view("bfnrtv").find(field[++i]) : std::string_view::npos;
    value += letter == std::string_view::npos ? field[i] : "\b\f\n\r\t\v"[letter];
  }
  return value;
}

std::string dump(std::string_view bytes, Dump kind) {
  std::string text;
  for (const char byte : bytes) text += fmt::format(" {:02X}", byte & 0xFF);
  return kind == Dump::BytesAndText ? fmt::format("{}  |{}|", text, printable(bytes)) : text;
}

}  // namespace

void log_mapping(const Context& context, const plan::Logger& logger, const plan::Mapping& mapping,
                 const std::vector<SchemaField>& fields, const std::string& path) {
  std::ifstream file(path);
  if (!file) throw file_failure(path, "open");
  std::string line;
  for (uint64_t number = 1; std::getline(file, line); ++number) {
    if (number < mapping.first_record) continue;
    if (number - mapping.first_record >= mapping.records) return;
    context.record(logger, fmt::format("Record {}", number));
    std::string_view rest = line;
    std::string all;
    for (const auto& column : fields) {
      const auto& name = column.name;
      const auto field = rest.substr(0, rest.find('\t'));
      rest.remove_prefix(std::min(field.size() + 1, rest.size()));
      const auto value = unescape(field);
      all += value.value_or("");
      if (mapping.shows_values) {
        context.record(logger, fmt::format("  {} = {}", name,
                                           value ? '\'' + printable(*value) + '\'' : "NULL"));
      }
      if (mapping.field_dump != Dump::None) {
        context.record(logger,
                       fmt::format("  {}:{}", name, dump(value.value_or(""), mapping.field_dump)));
      }
    }
    if (mapping.record_dump != Dump::None) {
      context.record(logger, "  record:" + dump(all, mapping.record_dump));
    }
  }
}

}  // namespace convoy::run
