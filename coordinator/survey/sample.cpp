#include "coordinator/survey/sample.h"

#include <algorithm>
#include <map>

#include "common/formats/spelling.h"
#include "common/text.h"
#include "worker/formats/tokenizer.h"

namespace convoy::survey {
namespace {

constexpr size_t most_rows = 300;
constexpr size_t most_fields = 2000;

bool is_filled(std::string_view field) { return !trim(field).empty(); }

bool is_number(std::string_view text) {
  std::string plain;
  return !text.empty() && (respell_number(text, Spelling::DecimalPoint, plain) ||
                           respell_number(text, Spelling::DecimalComma, plain));
}

bool spells_date(std::string_view text) {
  std::string plain;
  return !text.empty() && (respell_date(text, Spelling::ShortDayFirst, plain) ||
                           respell_date(text, Spelling::ShortMonthFirst, plain));
}

}  // namespace

size_t SampleRow::filled() const { return std::ranges::count_if(fields, is_filled); }

size_t SampleRow::used_width() const {
  return fields.rend() - std::find_if(fields.rbegin(), fields.rend(), is_filled);
}

SampleRows Sample::rows(const Dialect& dialect) const {
  Tokenizer tokenizer(dialect, most_fields);
  tokenizer.reset(text, cr_ends_record, is_all);
  SampleRows rows;
  for (Tokenizer::Record record; rows.size() < most_rows && tokenizer.next(record);) {
    SampleRow row{std::string(record.text),
                  record.lines_before + 1,
                  {},
                  record.defect == Tokenizer::Defect::None};
    for (const auto& field : tokenizer.fields(record)) {
      auto& value = row.fields.emplace_back(field.text);
      if (field.escaped) tokenizer.unescape(field, value);
      row.is_sound &=
          field.quoted || !trim(value).ends_with('"') || std::ranges::count(value, '"') % 2 == 0;
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

bool is_date(std::string_view field) { return spells_date(trim(field)) && !is_number(trim(field)); }

bool is_value(std::string_view field) {
  field = trim(field);
  return is_one_of(field, {"true", "false"}) || is_number(field) || spells_date(field);
}

size_t usual_width(const SampleRows& rows, size_t first) {
  // A table below a preamble, which may well be longer than it.
  for (size_t i = first, widest = 0; i + 2 < rows.size();
       widest = std::max(widest, rows[i++].used_width())) {
    const auto& top = rows[i + 1];
    if (widest > 0 && rows[i].is_blank() && top.used_width() > widest &&
        rows[i + 2].width() == top.width() && std::ranges::none_of(top.fields, is_value)) {
      return top.width();
    }
  }
  std::map<size_t, size_t> counts;
  for (size_t i = first; i < rows.size(); ++i) {
    if (rows[i].width() > 1 && !rows[i].is_blank()) ++counts[rows[i].width()];
  }
  // Of widths that are as common, the one that comes first.
  size_t best = 1;
  for (size_t i = first; i < rows.size(); ++i) {
    if (counts[rows[i].width()] > counts[best]) best = rows[i].width();
  }
  return best;
}

}  // namespace convoy::survey
