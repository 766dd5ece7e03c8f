#include "coordinator/survey/survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <future>
#include <map>

#include "common/charset.h"
#include "coordinator/log/console.h"
#include "worker/formats/json_line.h"
#include "worker/formats/splitter.h"
#include "worker/formats/tidying_reader.h"

namespace convoy::survey {
namespace {

using Sign = Evidence::Sign;

constexpr size_t most_keys = 10'000;

// Findings, and what may call for reading the file anew in another way.
struct Stretch {
  Findings findings;
  int64_t sound_long_records = 0;  // Of several lines.
  int64_t damaged_long_records = 0;
  std::optional<std::string> totals;  // If its last record is a row of them.
};

void check_encoding(const Split& split, std::string_view bytes) {
  if (is_storable(bytes)) return;
  const Dialect plain;
  Tokenizer lines(plain, 0);
  lines.reset(bytes, split.cr_ends_record, true);
  for (Tokenizer::Record line; lines.next(line);) {
    // A NUL is in every encoding, and costs only its row.
    if (is_storable(replace_all(line.text, {"\0", 1}, " "))) continue;
    const size_t start = std::ranges::find_if_not(line.text, is_ascii) - line.text.begin();
    throw usage_failure(
        fmt::format("{}:{}: {} is not valid {}", printable(split.path),
                    split.first_line + line.lines_before,
                    show_value(line.text.substr(start - std::min<size_t>(start, 12))),
                    split.charset.empty() ? "UTF-8" : split.charset),
        "nothing was loaded; declare the file's encoding, as in --encoding windows-1252");
  }
}

bool gives_totals(std::span<const Value> fields) {
  size_t labels = 0;
  size_t numbers = 0;
  for (const auto& field : fields) {
    auto text = trim(*field);
    if (text.ends_with(':')) text.remove_suffix(1);
    if (is_one_of(text, {"total", "totals", "grand total", "sum", "summe", "gesamt"})) {
      ++labels;
    } else if (is_value(text)) {
      ++numbers;
    } else if (!text.empty()) {
      return false;
    }
  }
  const auto first =
      std::ranges::find_if(fields, [](const Value& field) { return !trim(*field).empty(); });
  return labels == 1 && numbers > 0 && !is_value(**first);
}

bool blames_quote(const Failure& failure) { return failure.hint.starts_with("close the quote"); }

void note_malformed(Findings& findings, const Evidence::Place& place, const std::string& problem) {
  if (findings.malformed++ > 0) return;
  findings.first_malformed = fmt::format("{}:{}: {}", printable(place.path), place.line, problem);
}

void check_keys(size_t so_far) {
  if (so_far < most_keys) return;
  throw usage_failure(fmt::format("the objects have more than {} different keys", most_keys),
                      "pick those that you need with jq, and pipe them into convoy load -");
}

void add_findings(Findings& all, const Findings& later, bool is_other_file) {
  std::map<std::string_view, size_t> places;
  for (size_t i = 0; i < all.keys.size(); ++i) places[all.keys[i]] = i;
  std::vector<std::string> new_keys;
  for (size_t i = 0; i < later.fields.size(); ++i) {
    const auto known = later.keys.empty() ? places.end() : places.find(later.keys[i]);
    const size_t place = later.keys.empty()      ? i
                         : known != places.end() ? known->second
                                                 : all.fields.size();
    if (place < all.fields.size()) {
      is_other_file ? all.fields[place].add_file(later.fields[i])
                    : void(all.fields[place] += later.fields[i]);
    } else {
      check_keys(all.fields.size());
      all.fields.push_back(later.fields[i]);
      if (!later.keys.empty()) new_keys.push_back(later.keys[i]);
    }
  }
  all.keys.insert(all.keys.end(), new_keys.begin(), new_keys.end());
  all.records += later.records;
  all.blank_rows += later.blank_rows;
  all.repeated_headers += later.repeated_headers;
  if (all.malformed == 0) all.first_malformed = later.first_malformed;
  all.malformed += later.malformed;
  all.hash = all.hash * 31 + later.hash;
}

class FileSurvey {
 public:
  FileSurvey(std::string path, const Layout& layout, const Surveyor& surveyor)
      : path_(std::move(path)), layout_(&layout), surveyor_(&surveyor), plan_(layout.reader) {
    plan_.tidying.skips_blank_rows = false;
    if (plan_.format == RecordFormat::JsonLines) return;
    for (const auto interest : surveyor.interests(layout)) {
      blank_.fields.emplace_back(interest);
      plan_.fields.push_back({std::to_string(plan_.fields.size() + 1)});
    }
  }

  // Splits are read side by side, and their findings added up in order.
  void run(Stretch& all, const std::function<void(int64_t records)>& progress) const {
    const size_t threads = std::clamp(std::thread::hardware_concurrency(), 1U, 6U);
    std::deque<std::future<Stretch>> pending;
    const auto collect = [&](size_t left) {
      for (; pending.size() > left; pending.pop_front()) {
        auto later = pending.front().get();
        add_findings(all.findings, later.findings, false);
        all.sound_long_records += later.sound_long_records;
        all.damaged_long_records += later.damaged_long_records;
        if (later.findings.records > 0) all.totals = std::move(later.totals);
      }
    };
    Splitter splitter(plan_, {.path = path_,
                              .skip_records = layout_->skipped_rows,
                              .location = surveyor_->declared.path_to_open(path_)});
    splitter.hold_all();
    uint64_t most_records = unlimited;
    for (Scanned scanned; !scanned.ends_file;) {
      Buffer bytes;
      try {
        scanned = splitter.cut(bytes, most_records);
      } catch (const Failure& failure) {
        collect(0);
        if (!blames_quote(failure) || most_records == 1) throw;
        // The records before that one count too.
        most_records = std::min<uint64_t>(most_records / 16, 65536);
        continue;
      }
      pending.push_back(
          std::async(scanned.ends_file ? std::launch::deferred : std::launch::async,
                     [this, split = scanned.split, held = std::move(bytes)]() mutable {
                       return read(split, std::exchange(held, {}).view());
                     }));
      collect(threads);
      progress(all.findings.records);
    }
    collect(0);
  }

 private:
  Stretch read(const Split& split, std::string_view bytes) const {
    check_encoding(split, bytes);
    Stretch stretch{blank_};
    stretch.findings.hash = split.hash;
    plan_.format == RecordFormat::JsonLines ? read_json(split, bytes, stretch.findings)
                                            : read_delimited(split, bytes, stretch);
    return stretch;
  }

  void read_delimited(const Split& split, std::string_view bytes, Stretch& stretch) const {
    auto& findings = stretch.findings;
    const auto reader = make_reader(plan_);
    reader->open(split, bytes);
    const bool tidies = !surveyor_->declared.keeps_all_rows;
    const std::string_view header =
        layout_->header && tidies ? std::string_view(layout_->header->text) : "";
    std::vector<size_t> wanted;
    for (size_t i = 0; i < findings.fields.size(); ++i) {
      const bool is_named = layout_->header && i < layout_->header->used_width() &&
                            !layout_->header->fields[i].empty();
      if (findings.fields[i].interest() != Evidence::Interest::None || !is_named) {
        wanted.push_back(i);
      }
    }
    std::optional<std::string_view> totals;
    for (RecordReader::Record record; reader->next(record);) {
      if (tidies && is_blank_row(record, plan_.dialect)) {
        ++findings.blank_rows;
        continue;
      }
      // In a single column, a value may well be its name.
      const bool is_marked = record.text.starts_with(utf8_mark);
      if (record.text.substr(is_marked ? utf8_mark.size() : 0) == header &&
          (layout_->width > 1 || is_marked) && !header.empty()) {
        ++findings.repeated_headers;
        continue;
      }
      ++findings.records;
      const Evidence::Place place{path_, record.line};
      const bool is_malformed = record.shape == RecordReader::Shape::Malformed;
      if (reader->lines() > record.line - split.first_line + 1) {
        const bool is_damaged = is_malformed && record.problem.find("quote") != std::string::npos;
        ++(is_damaged ? stretch.damaged_long_records : stretch.sound_long_records);
      }
      if (is_malformed) note_malformed(findings, place, record.problem);
      if (is_malformed || record.refusal) continue;
      for (const size_t i : wanted) findings.fields[i].add(*record.fields[i], place);
      const bool is_near_end = bytes.end() - record.text.end() < 4096;
      totals = tidies && is_near_end && gives_totals(record.fields) ? std::optional(record.text)
                                                                    : std::nullopt;
    }
    stretch.totals = totals;
  }

  void read_json(const Split& split, std::string_view bytes, Findings& findings) const {
    using Kind = JsonLine::Kind;
    Tokenizer lines(dialect_of(plan_), 0);
    lines.reset(bytes, split.cr_ends_record, true);
    JsonLine json;
    std::map<std::string, size_t, std::less<>> places;
    for (Tokenizer::Record line; lines.next(line);) {
      if (trim(line.text).empty() ||
          std::ranges::count(plan_.tidying.skipped_records, line.text) > 0) {
        continue;
      }
      ++findings.records;
      const Evidence::Place place{path_, split.first_line + line.lines_before};
      if (const auto problem = json.parse(line.text)) {
        note_malformed(findings, place, *problem);
        continue;
      }
      for (const auto& [key, kind, raw, text] : json.members()) {
        auto found = places.find(key);
        if (found == places.end()) {
          check_keys(places.size());
          found = places.emplace(key, places.size()).first;
          findings.fields.emplace_back(surveyor_->interest_in_key(findings.keys.emplace_back(key)));
        }
        auto& evidence = findings.fields[found->second];
        evidence.note(Sign::JsonKey, text, place);
        if (kind == Kind::Null) continue;
        evidence.add(text, place, kind == Kind::Number);
        if (kind >= Kind::String) {
          evidence.note(kind == Kind::String  ? Sign::JsonString
                        : kind == Kind::Array ? Sign::JsonArray
                                              : Sign::JsonObject,
                        text, place);
        }
      }
    }
  }

  std::string path_;
  const Layout* layout_;
  const Surveyor* surveyor_;
  ReaderPlan plan_;
  Findings blank_;
};

// Mends the layout where the whole file shows more than its start did.
Findings survey_file(const std::string& path, Layout& layout, const Surveyor& surveyor,
                     const std::function<void(int64_t)>& progress) {
  auto& reader = layout.reader;
  for (bool has_set_totals_aside = false;;) {
    Stretch all;
    const bool may_end_quotes =
        reader.dialect.quotes_span_lines && reader.dialect.quoting != Quoting::No;
    try {
      FileSurvey(path, layout, surveyor).run(all, progress);
    } catch (const Failure& failure) {
      if (!blames_quote(failure) || !may_end_quotes || all.sound_long_records > 0) {
        throw with_options(failure);
      }
      ++all.damaged_long_records;
    }
    // If no sound value has a line end, each of these is a quote that was left open.
    if (may_end_quotes && all.damaged_long_records > 0 && all.sound_long_records == 0) {
      reader.dialect.quotes_span_lines = false;
    } else if (all.totals && all.findings.records > 2 &&
               !std::exchange(has_set_totals_aside, true)) {
      reader.tidying.rejected_records.push_back(*all.totals);
    } else {
      return std::move(all.findings);
    }
  }
}

}  // namespace

std::vector<Group> survey_files(const std::vector<std::string>& paths, const Surveyor& surveyor) {
  std::vector<Group> groups;
  Pace pace(Milliseconds(200));
  int64_t earlier_records = 0;
  const std::shared_ptr<void> erases_progress(nullptr, [](auto) { log::show_progress(""); });
  for (const auto& path : paths) {
    auto layout = find_layout(path, surveyor.declared, surveyor.columns);
    if (layout.width == 0 && layout.reader.format == RecordFormat::Delimited) continue;
    const auto findings = survey_file(path, layout, surveyor, [&](int64_t records) {
      if (!pace.due()) return;
      log::show_progress(fmt::format("Looking through {}: {}", printable(path),
                                     log::counted(earlier_records + records, "row")));
    });
    earlier_records += findings.records;
    if (groups.empty() || !groups.back().layout.is_like(layout)) groups.push_back({{}, layout});
    auto& group = groups.back();
    group.paths.push_back(path);
    add_findings(group.findings, findings, true);
    auto& skipped = group.layout.reader.tidying.skipped_records;
    if (findings.repeated_headers > 0 &&
        findings.repeated_headers == group.findings.repeated_headers) {
      const auto& text = layout.header.value().text;
      if (layout.width > 1) skipped.push_back(text);
      skipped.push_back(std::string(utf8_mark) + text);
    }
  }
  return groups;
}

}  // namespace convoy::survey
