#include "common/formats/names.h"

#include <fmt/core.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "common/failure.h"
#include "common/hash.h"
#include "common/hint.h"
#include "common/text.h"

namespace convoy {
namespace {

using Names = std::vector<std::string>;

constexpr size_t longest_name = 63;
constexpr size_t hash_digits = 6;

icu::UnicodeString folded(std::string_view name) {
  UErrorCode status = U_ZERO_ERROR;
  return icu::Normalizer2::getNFKCCasefoldInstance(status)
      ->normalize(icu::UnicodeString::fromUTF8({name.data(), static_cast<int32_t>(name.size())}),
                  status)
      .trim();
}

std::string without_case(std::string_view name) {
  std::string result;
  return folded(name).toUTF8String(result);
}

std::string ascii_words_of(std::string_view name) {
  std::string words;
  bool has_gap = false;
  for (const char c : name) {
    const bool is_part = is_letter(c) || is_digit(c);
    if (is_part && has_gap && !words.empty()) words += '_';
    if (is_part) words += to_lower(c);
    has_gap = !is_part;
  }
  return words;
}

// A word for a character that means something, as $ does. Empty for one that only parts words.
std::string word_for(UChar32 c, bool is_at_edge) {
  if (c == '-') return is_at_edge ? "minus" : "";
  if ((U_GET_GC_MASK(c) & U_GC_S_MASK) == 0 && c != '%' && c != '#' && c != '*') return "";
  std::array<char, 128> name{};
  UErrorCode status = U_ZERO_ERROR;
  u_charName(c, U_UNICODE_CHAR_NAME, name.data(), name.size() - 1, &status);
  return replace_all(lower(name.data()), " sign", "");
}

// Price in $ becomes "Price in  dollar ", and `symbols` gets "dollar".
std::string spell_symbols(std::string_view name, std::string& symbols) {
  const auto text = folded(name);
  std::string spelt;
  for (int32_t i = 0; i < text.length(); i = text.moveIndex32(i, 1)) {
    const UChar32 c = text.char32At(i);
    const auto word = word_for(c, i == 0 || i + 1 == text.length());
    symbols += word;
    if (word.empty()) {
      icu::UnicodeString(c).toUTF8String(spelt);
    } else {
      spelt += ' ' + word + ' ';
    }
  }
  return spelt;
}

std::string symbols_of(std::string_view name) {
  std::string symbols;
  spell_symbols(name, symbols);
  return symbols;
}

std::string fitted(std::string name, const std::string& ending = "") {
  if (is_digit(name[0])) name.insert(0, "_");
  size_t size = std::min(name.size(), longest_name - ending.size());
  while (continues_character(name[size])) --size;
  return name.substr(0, size) + ending;
}

// These three are ever more particular names for one column. Each depends on the name alone.
std::string plain_name(std::string_view name) { return fitted(words_of(name)); }

std::string spelt_name(std::string_view name) {
  std::string symbols;
  return fitted(words_of(spell_symbols(name, symbols)));
}

std::string hashed_name(std::string_view name) {
  if (trim(name).empty()) return "";
  return fitted(spelt_name(name), '_' + to_hex(hash_bytes(trim(name))).substr(0, hash_digits));
}

Names mapped(const Names& names, std::string (*change)(std::string_view)) {
  Names result;
  for (const auto& name : names) result.push_back(change(name));
  return result;
}

// Gives a more particular name to each field that shares its present one with another field.
void tell_apart(const Names& names, std::string (*particular)(std::string_view), Names& chosen) {
  std::map<std::string, std::set<std::string_view>> holders;
  for (size_t i = 0; i < names.size(); ++i) holders[chosen[i]].insert(trim(names[i]));
  for (size_t i = 0; i < names.size(); ++i) {
    const bool is_shared = holders[chosen[i]].size() > 1 || chosen[i].empty();
    if (is_shared && trim(names[i]) != chosen[i]) chosen[i] = particular(names[i]);
  }
}

class Matcher {
 public:
  Matcher(const Names& names, const Names& columns)
      : names_(&names), columns_(&columns), matches_(names.size()), is_taken_(columns.size()) {}

  std::vector<std::optional<size_t>> run(Symbols symbols) {
    const auto& names = *names_;
    const auto& columns = *columns_;
    match_in_order();
    if (std::ranges::all_of(matches_, &std::optional<size_t>::has_value)) return matches_;
    const auto caseless = mapped(names, without_case);
    const auto keys = mapped(names, key_of);
    match_by(mapped(names, hashed_name), columns);
    match_by(caseless, mapped(columns, without_case));
    const auto are_sure = matches_;
    match_by(mapped(names, spelt_name), columns);
    match_by(tidy_names(names), columns, symbols);
    match_by(keys, mapped(columns, key_of), symbols);
    for (size_t left = 0; left < names.size(); ++left) {
      for (size_t other = 0; !matches_[left] && !keys[left].empty() && other < names.size();
           ++other) {
        if (other == left || keys[other] != keys[left]) continue;
        // Price % beside Price is another field, if the table has a column for only one of them.
        if (are_sure[other] && caseless[other] != caseless[left]) continue;
        check_no_rivals(left, other, keys[left]);
      }
    }
    return matches_;
  }

 private:
  // Only fields with the very same name go by their order.
  void match_in_order() {
    std::multimap<std::string_view, size_t> free;
    for (size_t i = 0; i < columns_->size(); ++i) free.emplace((*columns_)[i], i);
    for (size_t i = 0; i < names_->size(); ++i) {
      const auto found = free.lower_bound((*names_)[i]);
      if (found == free.end() || found->first != (*names_)[i]) continue;
      is_taken_[matches_[i].emplace(free.extract(found).mapped())] = true;
    }
  }

  // A form must be that of one name and one column, among those that are left.
  void match_by(const Names& ours, const Names& theirs, Symbols symbols = Symbols::MayBeDropped) {
    std::map<std::string_view, std::array<std::vector<size_t>, 2>> holders;
    for (size_t i = 0; i < ours.size(); ++i) {
      if (!matches_[i] && !ours[i].empty()) holders[ours[i]][0].push_back(i);
    }
    for (size_t i = 0; i < theirs.size(); ++i) {
      if (!is_taken_[i]) holders[theirs[i]][1].push_back(i);
    }
    for (const auto& [form, sides] : holders) {
      if (sides[0].size() != 1 || sides[1].size() != 1) continue;
      const auto one = symbols_of((*names_)[sides[0][0]]);
      const auto other = symbols_of((*columns_)[sides[1][0]]);
      if (one != other && (symbols == Symbols::MustAgree || (!one.empty() && !other.empty()))) {
        continue;
      }
      is_taken_[matches_[sides[0][0]].emplace(sides[1][0])] = true;
    }
  }

  void check_no_rivals(size_t left, size_t other, const std::string& key) const {
    for (size_t i = 0; i < columns_->size(); ++i) {
      if ((is_taken_[i] && matches_[other] != i) || key_of((*columns_)[i]) != key) continue;
      throw usage_failure(
          fmt::format("both {} and {} may mean the column {}", show_value((*names_)[other]),
                      show_value((*names_)[left]), printable((*columns_)[i])),
          hint_for_each(
              "rename one of them",
              "say which does with --rename FIELD=COLUMN, and leave one out with --ignore "
              "FIELD; or name the fields in order with --columns"));
    }
  }

  const Names* names_;
  const Names* columns_;
  std::vector<std::optional<size_t>> matches_;
  std::vector<bool> is_taken_;
};

}  // namespace

std::string words_of(std::string_view name) {
  // The sniffer asks this of many values, so ASCII has a fast path.
  if (std::ranges::all_of(name, is_ascii)) return ascii_words_of(name);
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

std::string key_of(std::string_view name) { return replace_all(words_of(name), "_", ""); }

bool loses_meaning(std::string_view field, std::string_view column) {
  const bool is_cut = !words_of(field).empty() && !plain_name(field).ends_with(words_of(field));
  return column == plain_name(field) && (is_cut || !symbols_of(field).empty());
}

bool are_rivals(std::string_view one, std::string_view other) {
  if (key_of(one) != key_of(other)) return plain_name(one) == plain_name(other);
  const auto ours = symbols_of(one);
  const auto theirs = symbols_of(other);
  return ours != theirs && !ours.empty() && !theirs.empty();
}

Names tidy_names(const Names& names) {
  auto chosen = mapped(names, plain_name);
  tell_apart(names, spelt_name, chosen);
  tell_apart(names, hashed_name, chosen);
  // A repeated name gets a number, but not one that makes it another field's name.
  const std::set<std::string> wanted(chosen.begin(), chosen.end());
  std::set<std::string> taken{"cmax", "cmin", "ctid", "tableoid", "xmax", "xmin"};
  for (size_t i = 0; i < chosen.size(); ++i) {
    auto& name = chosen[i];
    const bool is_own = !name.empty();
    const auto base = is_own ? name : fmt::format("column{}", i + 1);
    name = base;
    for (int number = 2;
         ((!is_own || name != base) && wanted.contains(name)) || !taken.insert(name).second;
         ++number) {
      name = fitted(base, fmt::format("_{}", number));
    }
  }
  return chosen;
}

std::vector<std::optional<size_t>> match_names(const Names& names, const Names& columns,
                                               Symbols symbols) {
  return Matcher(names, columns).run(symbols);
}

}  // namespace convoy
