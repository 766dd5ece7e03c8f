#include "common/formats/tidying_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/charset.h"
#include "common/convert/spelling.h"
#include "common/formats/fields/codec.h"
#include "common/formats/json/json_line.h"
#include "common/pg/error.h"
#include "common/take.h"

namespace convoy {
namespace {

// What has the same meaning under every spelling, and is left for the column's type to judge.
bool is_universal(std::string_view text, Spelling spelling) {
  if (spelling == Spelling::JsonArray) return !text.starts_with('[') || !text.ends_with(']');
  if (spells_numbers(spelling)) return std::ranges::none_of(text, is_digit);
  return same_word(text.substr(text.starts_with('-') ? 1 : 0), "infinity") ||
         (text.size() > 4 && text.find('-') >= 4 && text.find('-') < 8);
}

class TidyingReader final : public RecordReader {
 public:
  TidyingReader(std::unique_ptr<RecordReader> reader, const ReaderPlan& plan)
      : reader_(std::move(reader)), plan_(&plan), tidying_(&plan.tidying) {
    for (const auto& [field, notation] : tidying_->spellings) {
      const auto spelling = notation.spelling;
      if (spelling == Spelling::Plain || spelling == Spelling::JsonPresence) continue;
      spelt_.push_back({find_field(plan.fields, field).value(), notation});
    }
  }

  void open(const Split& split, std::string_view bytes) override { reader_->open(split, bytes); }

  bool next(Record& record) override {
    do {
      if (!reader_->next(record)) return false;
    } while ((tidying_->skips_blank_rows && is_blank_row(record, plan_->dialect)) ||
             is_among(tidying_->skipped_records, record) ||
             (tidying_->skips_comments && is_comment(record)) ||
             (tidying_->skips_headers && is_header(record)));
    if (is_among(tidying_->rejected_records, record) ||
        (!tidying_->totals_label.empty() && label_of(record.fields) == tidying_->totals_label)) {
      refuse(record, "this looks like a row of totals or units, and not like data");
    } else if (record.shape == Shape::Malformed) {
      if (tidying_->rejects_malformed) refuse(record, record.problem);
    } else if (!spelt_.empty() && !record.refusal) {
      respell_fields(record);
    }
    return true;
  }

  bool storable() const override { return reader_->storable(); }
  uint64_t lines() const override { return reader_->lines(); }

 private:
  struct Spelt {
    size_t index;
    Notation notation;
    std::string plain;
  };

  static bool is_among(const std::vector<std::string>& texts, const Record& record) {
    return !texts.empty() && std::ranges::find(texts, record.text) != texts.end();
  }

  bool is_header(const Record& record) const {
    const auto& names = plan_->header.names;
    for (size_t i = 0; i < names.size(); ++i) {
      auto text = trim(*record.fields[i]);
      // The second of two joined files starts with its own byte order mark.
      take(text, utf8_mark);
      if (text.size() == names[i].size() + 2 && text.starts_with(plan_->dialect.open_quote)) {
        text = text.substr(1, names[i].size());
      }
      if (text != names[i] &&
          (!text.empty() || std::ranges::count(plan_->ignored_names, names[i]) == 0)) {
        return false;
      }
    }
    return true;
  }

  static void refuse(Record& record, std::string problem) {
    record.shape = Shape::Good;
    record.refusal = {
        .sqlstate = "22P04", .code = pg::error_code("22P04"), .message = std::move(problem)};
  }

  void respell_fields(Record& record) {
    values_.assign(record.fields.begin(), record.fields.end());
    record.fields = values_;
    for (auto& [index, notation, plain] : spelt_) {
      const auto spelling = notation.spelling;
      const auto text = trim(*values_[index]);
      if (text.empty() || (tidying_->quotes_mark_text && spells_numbers(spelling) &&
                           !is_quoted(*values_[index], record))) {
        continue;
      }
      const bool is_array = spelling == Spelling::JsonArray;
      if (is_array ? json_.as_array(text, plain) : respell(text, notation, plain)) {
        values_[index] = Value(plain);
      } else if (!is_universal(text, spelling)) {
        record.refusal =
            refusal(plan_->fields[index], is_array || spells_numbers(spelling) ? "22P02" : "22007",
                    fmt::format("{} is not written like the column's other values ({})",
                                show_value(text), name_of(notation)));
        return;
      }
    }
  }

  std::unique_ptr<RecordReader> reader_;
  const ReaderPlan* plan_;
  const Tidying* tidying_;
  std::vector<Spelt> spelt_;
  std::vector<Value> values_;
  JsonLine json_;
};

}  // namespace

std::string_view label_of(std::span<const Value> fields) {
  const auto first =
      std::ranges::find_if(fields, [](const Value& field) { return !trim(*field).empty(); });
  return first == fields.end() ? "" : trim(**first);
}

// A value that had quotes inside it no longer lies in its record.
bool is_quoted(std::string_view value, const RecordReader::Record& record) {
  const size_t at =
      reinterpret_cast<uintptr_t>(value.data()) - reinterpret_cast<uintptr_t>(record.text.data());
  return at > record.text.size() || (at > 0 && record.text[at - 1] == '"');
}

std::unique_ptr<RecordReader> tidied(std::unique_ptr<RecordReader> reader, const ReaderPlan& plan) {
  const auto& tidying = plan.tidying;
  if (tidying.spellings.empty() && !tidying.skips_blank_rows && tidying.skipped_records.empty() &&
      tidying.rejected_records.empty() && !tidying.rejects_malformed && !tidying.skips_headers &&
      tidying.totals_label.empty() && !tidying.skips_comments) {
    return reader;
  }
  return std::make_unique<TidyingReader>(std::move(reader), plan);
}

}  // namespace convoy
