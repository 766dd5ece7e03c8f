#include "coordinator/sniff/json_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "coordinator/sniff/question.h"

namespace convoy::sniff {
namespace {

using Json = nlohmann::json;

constexpr size_t most_paths = 6;
constexpr int deepest = 100;

// What the start of a document shows.
struct Outline {
  std::vector<std::string> arrays;  // The paths of those that hold objects.
  bool is_nested = false;
  bool is_valid = true;  // As far as the text goes.
};

Outline outline_of(std::string_view text) {
  using Event = Json::parse_event_t;
  Outline outline;
  std::vector<std::string> keys;
  int array_depth = deepest;  // Of the outermost array that is open.
  const auto visit = [&](int depth, Event event, const Json& parsed) {
    outline.is_nested |= depth > 1;
    if (event == Event::key && depth <= array_depth) {
      keys.resize(depth - 1);
      keys.push_back(parsed.get<std::string>());
    } else if (event == Event::array_start && depth < array_depth) {
      keys.resize(array_depth = depth);
    } else if (event == Event::array_end && depth == array_depth) {
      array_depth = deepest;
    } else if (event == Event::object_start && depth == array_depth + 1 && depth < deepest &&
               outline.arrays.size() < most_paths &&
               std::ranges::count(outline.arrays, join(keys, ".")) == 0) {
      outline.arrays.push_back(join(keys, "."));
    }
    return true;
  };
  try {
    const auto document = Json::parse(text, visit);
  } catch (const Json::parse_error& error) {
    outline.is_valid = error.byte >= text.size();
  } catch (const Json::out_of_range&) {
    // A number that no double holds is JSON all the same.
    outline.is_valid = true;
  }
  return outline;
}

class JsonSearch {
 public:
  JsonSearch(const std::string& path, const Sample& sample, const Declared& declared,
             const Expected& expected)
      : path_(printable(path)),
        name_(lower(path.substr(path.rfind('/') + 1))),
        sample_(&sample),
        declared_(&declared),
        expected_(&expected),
        lines_(sample.rows({.delimiter = std::string(no_delimiter)})) {}

  bool run(Layout& layout) const {
    auto& json = layout.reader.json;
    json = declared_->json;
    if (!json.path.empty()) return true;
    size_t first = std::min<size_t>(declared_->skipped_rows.value_or(0), lines_.size());
    while (first < lines_.size() && (lines_[first].is_blank() || lines_[first].is_comment())) {
      ++first;
    }
    // With no whole line, the first one is longer than the sample.
    const auto line = trim(first < lines_.size() ? std::string_view(lines_[first].text)
                           : sample_->is_all     ? ""
                                                 : std::string_view(sample_->text));
    const bool is_object = line.starts_with('{') && (is_said() || starts_object(line));
    if (declared_->format == Format::JsonLines || (is_object && holds_lines(line, first))) {
      skip_preamble(first, layout);
      return true;
    }
    const auto text = trim(sample_->text);
    if (is_object) refuse_object(text);
    if ((line == "[" || line.starts_with("[{")) && !text.starts_with('[')) {
      throw usage_failure(
          fmt::format("{}:{}: a JSON array starts here, and JSON allows no text before it", path_,
                      first + 1),
          "remove the lines around the array");
    }
    if (!text.starts_with('[')) {
      if (declared_->format != Format::Json || text.empty()) return declared_->format.has_value();
      throw usage_failure(path_ + ": the file does not start as JSON does, with [ or {");
    }
    const auto inner = trim(text.substr(1));
    if (inner.starts_with('{') || inner == "]") {
      json.path = ".";
      return true;
    }
    const bool is_whole_line = line.ends_with(']') && outline_of(line).is_valid;
    if (!is_said() && !is_whole_line && !outline_of(text).is_valid) return false;
    throw usage_failure(path_ + ": this is a JSON array, and it does not hold objects",
                        "a row is loaded from each object, as in [{\"id\": 1}, {\"id\": 2}]");
  }

 private:
  bool is_said() const { return declared_->format || name_.find("json") != std::string::npos; }

  static bool starts_object(std::string_view line) {
    const auto inner = trim(line.substr(1));
    return inner.empty() || inner.starts_with('"') || inner == "}";
  }

  // A damaged first line does not make JSON Lines a document, nor does being alone.
  bool holds_lines(std::string_view line, size_t first) const {
    if (first == lines_.size()) return is_named_lines();
    const auto next = std::find_if(lines_.begin() + first + 1, lines_.end(),
                                   [](const SampleRow& row) { return !row.is_blank(); });
    if (next != lines_.end()) {
      const auto text = trim(next->text);
      return outline_of(line).is_valid && !line.ends_with(',') && !line.ends_with('[') &&
                     !line.ends_with('{')
                 ? line.ends_with('}') && !text.starts_with(',')
                 : next->text.starts_with('{') && text.ends_with('}') && !line.ends_with('[');
    }
    if (!sample_->is_all || is_named_lines() || !declared_->json.object_field.empty()) return true;
    // A lone object may be a record, or hold all the records.
    const auto outline = outline_of(line);
    if (outline.is_nested && expected_->columns.empty() && is_said()) return false;
    return std::ranges::all_of(outline.arrays, [&](const std::string& array) {
      return std::ranges::any_of(expected_->columns,
                                 [&](const auto& column) { return same_word(column.name, array); });
    });
  }

  bool is_named_lines() const {
    return name_.find(".jsonl") != std::string::npos || name_.find(".ndjson") != std::string::npos;
  }

  [[noreturn]] void refuse_object(std::string_view text) const {
    std::vector<Answer> answers;
    // The records are most often at the top, and what lies deeper describes them.
    auto arrays = outline_of(text).arrays;
    std::ranges::stable_sort(arrays, {},
                             [](const auto& path) { return std::ranges::count(path, '.'); });
    for (const auto& array : arrays) {
      if (!array.empty()) {
        answers.push_back({"--json-path", array, "each object in that array is a row"});
      }
    }
    answers.push_back({"--json-path", ".", "each outermost object is a row"});
    throw OpenQuestions(
        path_ + ": this is a JSON object, and neither an array of objects nor JSON Lines",
        std::move(answers));
  }

  void skip_preamble(size_t first, Layout& layout) const {
    layout.skipped_rows = declared_->skipped_rows.value_or(0);
    for (size_t i = 0; i < first; ++i) {
      if (lines_[i].is_blank()) continue;
      layout.titles.push_back(lines_[i]);
      layout.skipped_rows = std::max<uint64_t>(layout.skipped_rows, i + 1);
    }
  }

  std::string path_;
  std::string name_;
  const Sample* sample_;
  const Declared* declared_;
  const Expected* expected_;
  SampleRows lines_;
};

}  // namespace

bool find_json_layout(const std::string& path, const Sample& sample, const Declared& declared,
                      const Expected& expected, Layout& layout) {
  if (declared.format == Format::Csv || declared.format == Format::Text || declared.delimiter ||
      !JsonSearch(path, sample, declared, expected).run(layout)) {
    return false;
  }
  layout.reader.format = RecordFormat::JsonLines;
  layout.reader.dialect = {};
  return true;
}

}  // namespace convoy::sniff
