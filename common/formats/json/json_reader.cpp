#include "common/formats/json/json_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "common/formats/delimited/tokenizer.h"
#include "common/formats/json/json_line.h"
#include "common/text.h"

namespace convoy {
namespace {

class JsonReader final : public RecordReader {
 public:
  explicit JsonReader(const ReaderPlan& plan)
      : plan_(&plan),
        lines_(dialect_of(plan), 0),
        values_(plan.fields.size()),
        ignored_(plan.ignored_names.begin(), plan.ignored_names.end()) {
    if (!plan.json.object_field.empty()) {
      object_place_ = find_field(plan.fields, plan.json.object_field);
    }
    for (size_t i = 0; i < plan.fields.size(); ++i) {
      const bool is_flag = std::ranges::any_of(plan.tidying.spellings, [&](const auto& spelt) {
        return spelt.notation.spelling == Spelling::JsonPresence &&
               same_word(spelt.field, plan.fields[i].name);
      });
      wants_json_.push_back(starts_with_word(plan.fields[i].layout.name, "JSON"));
      const bool has_commas = std::ranges::any_of(plan.tidying.spellings, [&](const auto& spelt) {
        return spelt.notation.spelling == Spelling::DecimalComma &&
               same_word(spelt.field, plan.fields[i].name);
      });
      if (has_commas) with_commas_.try_emplace(i);
      if (i == object_place_) continue;
      (is_flag ? flags_ : places_)[plan.keys.empty() ? plan.fields[i].name : plan.keys[i]] = i;
    }
  }

  void open(const Split& split, std::string_view bytes) override {
    lines_.reset(bytes, split.cr_ends_record, true);
    first_line_ = split.first_line;
    storable_ = is_storable(bytes) && bytes.find("\\u0000") == std::string_view::npos;
  }

  bool next(Record& record) override {
    Tokenizer::Record line;
    do {
      if (!lines_.next(line)) return false;
    } while (trim(line.text).empty() || line.text == "\x1A");
    std::ranges::fill(values_, Value());
    record = {.fields = values_, .text = line.text, .line = first_line_ + line.lines_before};
    if (auto problem = json_.parse(line.text, plan_->json.flattens)) {
      record.flag(Tolerance::Refuse, std::move(*problem));
      return true;
    }
    is_given_.assign(values_.size(), false);
    unknown_key_.reset();
    for (const auto& member : json_.members()) take(member, record);
    if (unknown_key_) check_not_renamed(*unknown_key_, record);
    if (object_place_) values_[*object_place_] = trim(line.text);
    return true;
  }

  bool storable() const override { return storable_; }
  uint64_t lines() const override { return lines_.lines(); }

 private:
  std::optional<size_t> place_of(std::string_view key) const {
    if (const auto found = places_.find(key); found != places_.end()) return found->second;
    return plan_->keys.empty() ? find_field(plan_->fields, key) : std::nullopt;
  }

  void check_not_renamed(std::string_view unknown_key, Record& record) const {
    for (const auto& [key, place] : places_) {
      if (is_given_[place]) continue;
      return record.flag(Tolerance::Refuse,
                         fmt::format("the object lacks the key {}, and has the unknown {}",
                                     show_value(key), show_value(unknown_key)));
    }
  }

  // An inner object that is null makes its members null, and not absent.
  void flag_members(std::string_view outer) {
    for (const auto& [key, place] : flags_) {
      if (key.starts_with(outer) && key.substr(outer.size()).starts_with('.')) {
        values_[place] = std::string_view("t");
      }
    }
  }

  void take(const JsonLine::Member& member, Record& record) {
    if (const auto flag = flags_.find(member.key); flag != flags_.end()) {
      values_[flag->second] = std::string_view("t");
    }
    const auto place = place_of(member.key);
    if (member.kind == JsonLine::Kind::Null && plan_->json.flattens) flag_members(member.key);
    if (!place) {
      if (plan_->json.checks_keys && !ignored_.contains(member.key)) unknown_key_ = member.key;
      return;
    }
    const auto& field = plan_->fields[*place];
    if (is_given_[*place]) {
      record.flag(Tolerance::Refuse, fmt::format("field {}: its key comes twice", field.name));
    }
    is_given_[*place] = true;
    if (member.kind == JsonLine::Kind::Null) return;
    auto text = wants_json_[*place] ? member.json : member.text;
    // A JSON number has a decimal point, however the strings beside it are spelt.
    if (!with_commas_.empty() && member.kind == JsonLine::Kind::Number &&
        with_commas_.contains(*place)) {
      text = with_commas_[*place] = replace_all(text, ".", ",");
    }
    values_[*place] = record.limited(text, field, plan_->long_fields);
  }

  const ReaderPlan* plan_;
  Tokenizer lines_;
  JsonLine json_;
  std::unordered_map<std::string_view, size_t> places_;
  std::unordered_map<std::string_view, size_t> flags_;
  std::vector<bool> wants_json_;
  std::vector<bool> is_given_;
  std::vector<Value> values_;
  std::unordered_set<std::string_view> ignored_;
  std::unordered_map<size_t, std::string> with_commas_;  // Room for the fields that are spelt so.
  std::optional<size_t> object_place_;
  std::optional<std::string_view> unknown_key_;
  uint64_t first_line_ = 1;
  bool storable_ = false;
};

}  // namespace

std::unique_ptr<RecordReader> make_json_reader(const ReaderPlan& plan) {
  return std::make_unique<JsonReader>(plan);
}

}  // namespace convoy
