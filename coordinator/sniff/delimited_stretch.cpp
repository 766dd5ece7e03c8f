#include <fmt/core.h>

#include <bitset>

#include "common/charset.h"
#include "common/failure.h"
#include "common/formats/delimited/tokenizer.h"
#include "common/formats/tidying_reader.h"
#include "common/take.h"
#include "coordinator/sniff/stretch.h"
#include "coordinator/sniff/totals.h"

namespace convoy::sniff {
namespace {

using Flaw = RecordReader::Flaw;
using Names = std::vector<std::string>;
using Record = RecordReader::Record;

Names comparable(Names names) {
  for (auto& name : names) name = std::string(trim(name));
  while (!names.empty() && names.back().empty()) names.pop_back();
  return names;
}

// Finds the header again further down, as in files that were joined, however it is quoted.
class RepeatedHeader {
 public:
  explicit RepeatedHeader(const Layout& layout)
      : layout_(&layout), dialect_(layout.reader.dialect) {
    dialect_.trim_leading = dialect_.trim_trailing = true;
    for (const auto& row : layout.repeatable) {
      for (const auto& name : rows_.emplace_back(comparable(row.fields))) {
        if (!name.empty()) outlines_.set(outline_of(name));
      }
    }
  }

  // Throws Failure for one that has the names in another order.
  bool is(const Record& record, const Place& place) const {
    auto text = record.text;
    // In a single column, a value may well be its name.
    if (!take(text, utf8_mark) && (layout_->width == 1 || !starts_with_name(record))) return false;
    Tokenizer tokenizer(dialect_, layout_->width * 2);
    tokenizer.reset(text, false, true);
    Tokenizer::Record tokens;
    if (!tokenizer.next(tokens)) return false;
    const auto names = comparable(tokenizer.texts(tokens));
    if (std::ranges::count(rows_, names) > 0) return true;
    if (!std::ranges::is_permutation(names, rows_.back())) return false;
    // With two short names, such as a,b, a record may have them the other way round by chance.
    if (names.size() < 3 && text.size() < 6) return false;
    throw usage_failure(
        fmt::format("{}:{}: {} is the header again, with its names in another order",
                    printable(place.path), place.line, show_value(text)),
        "load the files that were joined here one by one, or all with a wildcard");
  }

 private:
  static constexpr size_t outlines = 4096;

  static size_t outline_of(std::string_view name) {
    return (name.size() * 67 + static_cast<uint8_t>(name[0]) * size_t{131} +
            static_cast<uint8_t>(name.back())) %
           outlines;
  }

  // A quick test that nearly all records fail.
  bool starts_with_name(const Record& record) const {
    for (const auto& field : record.fields.first(2)) {
      const auto text = trim(*field);
      // After a blank, a quote is still a part of the field.
      if (!text.empty() && text[0] != '"' && !outlines_[outline_of(text)]) return false;
    }
    return true;
  }

  const Layout* layout_;
  Dialect dialect_;
  std::vector<Names> rows_;
  std::bitset<outlines> outlines_;
};

size_t used_width(const Record& record) {
  size_t used = record.fields.size();
  while (used > 0 && record.fields[used - 1]->empty()) --used;
  return used;
}

class DelimitedStretch {
 public:
  DelimitedStretch(const Layout& layout, const Declared& declared, const Findings& start)
      : layout_(&layout),
        plan_(plain_reader(layout)),
        header_(layout),
        tidies_(!declared.keeps_all_rows),
        stretch_{start} {
    for (size_t i = 0; i < layout.width; ++i) {
      const bool is_named = i < layout.names.size() && !layout.names[i].empty();
      if (start.fields[i].interest() != Evidence::Interest::None || !is_named) wanted_.push_back(i);
    }
  }

  Stretch read(const Split& split, std::string_view bytes) {
    auto& findings = stretch_.findings;
    stretch_.backslashes = find_backslashes(bytes, split.first_line, plan_.dialect);
    const auto reader = make_reader(plan_);
    reader->open(split, bytes);
    const bool has_typed_cells = layout_->reader.tidying.quotes_mark_text;
    const auto start = reinterpret_cast<uintptr_t>(bytes.data());
    const size_t with_slack = bytes.size() - std::min(bytes.size(), Datum::slack);
    uint64_t lines_read = 0;
    for (Record record; reader->next(record);) {
      // The reader passes over empty lines by itself.
      const uint64_t lines_before = record.line - split.first_line;
      findings.skipped.blank +=
          static_cast<int64_t>(lines_before - std::exchange(lines_read, reader->lines()));
      const Place place{split.path, record.line};
      if (is_skipped(record, place)) continue;
      ++findings.records;
      if (lines_read > lines_before + 1) add_long_record(record, place);
      if (record.shape == RecordReader::Shape::Malformed) {
        add_malformed(record, place);
        continue;
      }
      for (const size_t i : wanted_) {
        const auto text = *record.fields[i];
        if (!has_typed_cells &&
            reinterpret_cast<uintptr_t>(text.data()) + text.size() - start < with_slack) {
          findings.fields[i].add_with_slack(text, place);
          continue;
        }
        const bool is_string = has_typed_cells && is_quoted(text, record);
        findings.fields[i].add(text, place,
                               has_typed_cells && !is_string ? Written::AsCell : Written::AsText);
        if (is_string && !trim(text).empty()) {
          findings.fields[i].note(Evidence::Sign::JsonString, text, place);
        }
      }
      if (layout_->grid.is_shifted(record.text)) stretch_.shifted_rows.add(0, record.text, place);
      stretch_.least_used = std::min(stretch_.least_used, used_width(record));
      if (!tidies_ || bytes.end() - record.text.end() > near_end) continue;
      stretch_.totals.reset();
      if (is_labelled_as_totals(record.fields)) {
        stretch_.totals = {std::string(record.text), std::string(label_of(record.fields))};
      }
    }
    findings.skipped.blank += static_cast<int64_t>(reader->lines() - lines_read);
    return std::move(stretch_);
  }

 private:
  static constexpr ptrdiff_t near_end = 4096;

  bool is_skipped(const Record& record, const Place& place) {
    auto& skipped = stretch_.findings.skipped;
    const auto& tidying = layout_->reader.tidying;
    if (tidying.skips_blank_rows && is_blank_row(record, plan_.dialect)) {
      ++skipped.blank;
    } else if (std::ranges::count(tidying.skipped_records, record.text) > 0) {
      ++(used_width(record) == 0 ? skipped.blank : skipped.titles);
    } else if (layout_->may_have_comments && is_comment(record)) {
      ++skipped.titles;
      stretch_.has_comments = true;
    } else if (tidies_ && !layout_->repeatable.empty() && header_.is(record, place)) {
      ++skipped.repeated_headers;
      stretch_.skipped_texts.emplace(record.text);
    } else if (std::ranges::count(tidying.rejected_records, record.text) > 0) {
      ++stretch_.findings.records;
    } else {
      return false;
    }
    return true;
  }

  // Whether each of its lines would be a whole record, if quotes were text.
  bool has_record_on_each_line(std::string_view text) const {
    auto dialect = plan_.dialect;
    dialect.quoting = Quoting::No;
    Tokenizer tokenizer(dialect, 0);
    tokenizer.reset(text, text.find('\n') == std::string_view::npos, true);
    const uint64_t trailing =
        plan_.trailing_delimiters == unlimited ? 0 : plan_.trailing_delimiters;
    for (Tokenizer::Record line; tokenizer.next(line);) {
      if (line.field_count != layout_->width + trailing) return false;
    }
    return layout_->width > 1;
  }

  void add_long_record(const Record& record, const Place& place) {
    const bool is_malformed = record.shape == RecordReader::Shape::Malformed;
    // Merged records matter only if all the sound ones are such.
    const bool is_open = is_malformed || stretch_.merged_records[0] == stretch_.sound_long_records;
    const bool is_merged =
        is_open && plan_.dialect.quoting != Quoting::No && has_record_on_each_line(record.text);
    if (is_malformed && (record.flaw == Flaw::Quote || is_merged)) {
      ++stretch_.damaged_long_records;
      return;
    }
    ++stretch_.sound_long_records;
    if (is_merged) stretch_.merged_records.add(0, record.text, place);
  }

  // A word where the other records have numbers or dates.
  bool has_misfit(const Record& record) const {
    const auto& hold_values = layout_->hold_values;
    for (size_t i = 0; i < std::min(record.fields.size(), hold_values.size()); ++i) {
      if (hold_values[i] && cell_of(*record.fields[i]) == Cell::Word) return true;
    }
    return false;
  }

  void add_malformed(const Record& record, const Place& place) {
    auto& findings = stretch_.findings;
    findings.add_malformed(place, record.problem);
    findings.short_rows += record.flaw == Flaw::TooFewFields ? 1 : 0;
    findings.bad_quotes += record.flaw == Flaw::Quote ? 1 : 0;
    if (record.flaw == Flaw::Quote && has_record_on_each_line(record.text)) {
      stretch_.stray_quotes.add(0, record.text, place);
    }
    if (record.flaw != Flaw::OddEnd) return;
    ++findings.odd_ends;
    // It may have lost a field, or have a separator in the middle of a sentence.
    const bool may_be_shifted =
        has_misfit(record) ||
        (record.field_count < layout_->width + plan_.trailing_delimiters &&
         used_width(record) < layout_->width) ||
        (!plan_.dialect.trim_leading && std::ranges::any_of(record.fields, [](const Value& field) {
          return field->starts_with(' ');
        }));
    stretch_.most_used_by_odd =
        std::max(stretch_.most_used_by_odd, may_be_shifted ? SIZE_MAX : used_width(record));
  }

  const Layout* layout_;
  ReaderPlan plan_;
  RepeatedHeader header_;
  bool tidies_;
  std::vector<size_t> wanted_;  // The fields whose values are looked at.
  Stretch stretch_;
};

}  // namespace

Stretch read_delimited(const Split& split, std::string_view bytes, const Layout& layout,
                       const Declared& declared, const Findings& start) {
  return DelimitedStretch(layout, declared, start).read(split, bytes);
}

}  // namespace convoy::sniff
