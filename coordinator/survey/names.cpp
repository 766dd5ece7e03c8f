#include "coordinator/survey/names.h"

#include <fmt/core.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/failure.h"
#include "common/text.h"

namespace convoy::survey {
namespace {

using Names = std::vector<std::string>;

constexpr size_t longest_name = 63;

icu::UnicodeString folded(std::string_view name) {
  UErrorCode status = U_ZERO_ERROR;
  return icu::Normalizer2::getNFKCCasefoldInstance(status)
      ->normalize(icu::UnicodeString::fromUTF8({name.data(), static_cast<int32_t>(name.size())}),
                  status)
      .trim();
}

std::string words_of(std::string_view name) {
  const auto text = folded(name);
  icu::UnicodeString words;
  bool has_gap = false;
  for (int32_t i = 0; i < text.length(); i = text.moveIndex32(i, 1)) {
    const UChar32 c = text.char32At(i);
    const bool is_part = (U_GET_GC_MASK(c) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_N_MASK)) != 0;
    if (is_part && has_gap && words.length() > 0) words.append(u'_');
    if (is_part) words.append(c);
    has_gap = !is_part;
  }
  std::string result;
  return words.toUTF8String(result);
}

std::string without_case(std::string_view name) {
  std::string result;
  return folded(name).toUTF8String(result);
}

Names mapped(const Names& names, std::string (*change)(std::string_view)) {
  Names result;
  for (const auto& name : names) result.push_back(change(name));
  return result;
}

std::string fitted(const std::string& name, const std::string& ending) {
  size_t size = std::min(name.size(), longest_name - ending.size());
  while (continues_character(name[size])) --size;
  return name.substr(0, size) + ending;
}

}  // namespace

std::string key_of(std::string_view name) { return replace_all(words_of(name), "_", ""); }

Names tidy_names(const Names& names) {
  std::set<std::string> taken{"cmax", "cmin", "ctid", "tableoid", "xmax", "xmin"};
  Names result;
  for (const auto& name : names) {
    auto base = words_of(name);
    if (base.empty()) base = fmt::format("column{}", result.size() + 1);
    if (is_digit(base[0])) base.insert(0, "_");
    auto tidy = fitted(base, "");
    for (int number = 2; !taken.insert(tidy).second; ++number) {
      tidy = fitted(base, fmt::format("_{}", number));
    }
    result.push_back(std::move(tidy));
  }
  return result;
}

std::vector<std::optional<size_t>> match_names(const Names& names, const Names& columns) {
  std::vector<std::optional<size_t>> matches(names.size());
  std::set<size_t> taken;
  const auto match_by = [&](const Names& ours, const Names& theirs) {
    std::multimap<std::string_view, size_t> free;
    for (size_t i = 0; i < theirs.size(); ++i) {
      if (!taken.contains(i) && !theirs[i].empty()) free.emplace(theirs[i], i);
    }
    for (size_t i = 0; i < ours.size(); ++i) {
      if (matches[i] || free.count(ours[i]) != 1) continue;
      taken.insert(matches[i].emplace(free.extract(ours[i]).mapped()));
    }
  };
  const auto caseless = mapped(names, without_case);
  const auto keys = mapped(names, key_of);
  match_by(names, columns);
  match_by(caseless, mapped(columns, without_case));
  const auto are_sure = matches;
  match_by(tidy_names(names), columns);
  match_by(keys, mapped(columns, key_of));
  for (size_t left = 0; left < names.size(); ++left) {
    for (size_t i = 0; !matches[left] && !keys[left].empty() && i < names.size(); ++i) {
      if (!matches[i] || (are_sure[i] ? caseless[i] != caseless[left] : keys[i] != keys[left])) {
        continue;
      }
      throw usage_failure(fmt::format("both {} and {} may mean the column {}", show_value(names[i]),
                                      show_value(names[left]), columns[matches[i].value_or(0)]),
                          "rename one of them, or name the fields in order with --columns");
    }
  }
  return matches;
}

}  // namespace convoy::survey
