#include "coordinator/sniff/stretch.h"

#include "common/formats/delimited/tokenizer.h"
#include "common/formats/json/json_line.h"
#include "common/text.h"

namespace convoy::sniff {

Stretch& Stretch::operator+=(const Stretch& later) {
  findings += later.findings;
  backslashes += later.backslashes;
  skipped_texts.insert(later.skipped_texts.begin(), later.skipped_texts.end());
  has_comments |= later.has_comments;
  shifted_rows += later.shifted_rows;
  sound_long_records += later.sound_long_records;
  damaged_long_records += later.damaged_long_records;
  merged_records += later.merged_records;
  stray_quotes += later.stray_quotes;
  least_used = std::min(least_used, later.least_used);
  most_used_by_odd = std::max(most_used_by_odd, later.most_used_by_odd);
  if (later.findings.records > 0) totals = later.totals;
  return *this;
}

ReaderPlan plain_reader(const Layout& layout) {
  auto plan = layout.reader;
  plan.tidying = {.null_texts = plan.tidying.null_texts};
  for (size_t i = 0; i < layout.width; ++i) plan.fields.push_back({std::to_string(i + 1)});
  return plan;
}

Stretch read_json(const Split& split, std::string_view bytes, const Layout& layout,
                  const InterestsInKeys& interests_in) {
  using Kind = JsonLine::Kind;
  using Sign = Evidence::Sign;
  const auto& plan = layout.reader;
  Stretch stretch;
  auto& findings = stretch.findings;
  if (!plan.json.object_field.empty()) {
    findings.add_key(plan.json.object_field, Evidence::Interest::None);
  }
  Tokenizer lines(dialect_of(plan), 0);
  lines.reset(bytes, split.cr_ends_record, true);
  JsonLine json;
  std::map<std::string, size_t, std::less<>> places;
  // All of an object's at once, since matching names costs as much for one as for many.
  const auto add_new_keys = [&] {
    std::vector<std::string> keys;
    for (const auto& member : json.members()) {
      if (places.try_emplace(std::string(member.key), places.size()).second) {
        keys.emplace_back(member.key);
      }
    }
    const auto interests = interests_in(keys);
    for (size_t i = 0; i < keys.size(); ++i) findings.add_key(keys[i], interests[i]);
  };
  for (Tokenizer::Record line; lines.next(line);) {
    if (trim(line.text).empty() || line.text == "\x1A") {
      // A document has no blank lines of its own, but those that keep its objects' numbers.
      findings.skipped.blank += plan.json.path.empty() ? 1 : 0;
      continue;
    }
    if (std::ranges::count(plan.tidying.skipped_records, line.text) > 0) {
      ++findings.skipped.titles;
      continue;
    }
    ++findings.records;
    const Place place{split.path, split.first_line + line.lines_before};
    if (const auto problem = json.parse(line.text, plan.json.flattens)) {
      findings.add_malformed(place, *problem);
      continue;
    }
    if (!plan.json.object_field.empty()) continue;
    for (const auto& [key, kind, raw, text] : json.members()) {
      auto found = places.find(key);
      if (found == places.end()) {
        add_new_keys();
        found = places.find(key);
      }
      auto& evidence = findings.fields[found->second];
      evidence.note(Sign::JsonKey, text, place);
      if (kind == Kind::Null) continue;
      evidence.add(text, place, kind == Kind::Number ? Written::AsJson : Written::AsText);
      if (kind >= Kind::String) {
        evidence.note(kind == Kind::String  ? Sign::JsonString
                      : kind == Kind::Array ? Sign::JsonArray
                                            : Sign::JsonObject,
                      text, place);
      }
    }
  }
  return stretch;
}

}  // namespace convoy::sniff
