#include "coordinator/sniff/scan.h"

#include <fmt/core.h>

#include <deque>
#include <future>

#include "common/formats/splitter.h"
#include "coordinator/sniff/question.h"
#include "coordinator/sniff/totals.h"

namespace convoy::sniff {
namespace {

void check_encoding(const Split& split, std::string_view bytes, const std::string& charset) {
  if (is_storable(bytes)) return;
  const Dialect plain;
  Tokenizer lines(plain, 0);
  lines.reset(bytes, split.cr_ends_record, true);
  for (Tokenizer::Record line; lines.next(line);) {
    // A NUL is in every encoding, and costs only its row.
    if (is_storable(replace_all(line.text, {"\0", 1}, " "))) continue;
    const size_t start = std::ranges::find_if_not(line.text, is_ascii) - line.text.begin();
    const auto problem = fmt::format(
        "{}:{}: {} is not valid {}", printable(split.path), split.first_line + line.lines_before,
        show_value(line.text.substr(start - std::min<size_t>(start, 12))),
        charset.empty() ? "UTF-8" : charset);
    if (!charset.empty()) {
      throw usage_failure(problem, "nothing was loaded; is that the file's --encoding?",
                          FailureKind::WrongEncoding);
    }
    throw OpenQuestions(
        problem,
        {{"--encoding", "windows-1252",
          "Windows saved it, in a Western language; iconv -l lists the other names"}},
        FailureKind::WrongEncoding);
  }
}

class FileScan {
 public:
  FileScan(const std::string& path, Layout& layout, const Declared& declared,
           const Interests& interests)
      : scan_{.path = path,
              .skip_records = layout.skipped_rows,
              .location = declared.path_to_open(path)},
        layout_(&layout),
        declared_(&declared),
        interests_(&interests) {
    for (const auto interest : interests.in_fields) start_.fields.emplace_back(interest);
  }

  Findings run(const std::function<void(int64_t)>& progress) {
    while (true) {
      Stretch all{start_};
      try {
        read_all(all, progress);
      } catch (Failure& failure) {
        if (failure.kind != FailureKind::UnclosedQuote) throw;
        if (!may_end_quotes() || all.sound_long_records > 0) {
          failure.hint += "; if quotes are plain text in this file, add --quote none";
          throw;
        }
        ++all.damaged_long_records;
      }
      if (!layout_->is_json() && revise(all)) continue;
      auto& skipped = layout_->reader.tidying.skipped_records;
      skipped.insert(skipped.end(), all.skipped_texts.begin(), all.skipped_texts.end());
      layout_->reader.tidying.skips_comments = all.has_comments;
      count_rows_above(all.findings.skipped);
      return std::move(all.findings);
    }
  }

 private:
  // Splits are read side by side, and their findings added up in order.
  void read_all(Stretch& all, const std::function<void(int64_t records)>& progress) const {
    const size_t threads = std::clamp(std::thread::hardware_concurrency(), 1U, 6U);
    std::deque<std::future<Stretch>> pending;
    const auto collect = [&](size_t left) {
      for (; pending.size() > left; pending.pop_front()) all += pending.front().get();
    };
    const auto plan = plain_reader(*layout_);
    Splitter splitter(plan, scan_);
    splitter.hold_all();
    uint64_t most_records = unlimited;
    for (Scanned scanned; !scanned.ends_file;) {
      Buffer bytes;
      try {
        scanned = splitter.cut(bytes, most_records);
      } catch (const Failure& failure) {
        collect(0);
        if (failure.kind != FailureKind::UnclosedQuote || most_records == 1) throw;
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

  Stretch read(const Split& split, std::string_view bytes) const {
    check_encoding(split, bytes, split.charset.empty() ? layout_->marked_charset : split.charset);
    if (!split.field_places.empty()) throw changed_while_read(split.path);
    auto stretch = layout_->is_json() ? read_json(split, bytes, *layout_, interests_->in_keys)
                                      : read_delimited(split, bytes, *layout_, *declared_, start_);
    stretch.findings.hash = split.hash;
    return stretch;
  }

  bool may_end_quotes() const {
    const auto& dialect = layout_->reader.dialect;
    const auto is_long = [](const SampleRow& row) {
      return row.text.find_first_of("\r\n") != std::string::npos;
    };
    return dialect.quotes_span_lines && dialect.quoting != Quoting::No &&
           std::ranges::none_of(layout_->header, is_long) &&
           std::ranges::none_of(layout_->titles, is_long);
  }

  // Returns whether the file must be read again.
  bool revise(const Stretch& all) {
    auto& reader = layout_->reader;
    if (settle_backslashes(scan_.path, all.backslashes, *declared_, reader)) return true;
    // If no sound value has a line end, each of these is a quote that was left open.
    if (may_end_quotes() && all.damaged_long_records > 0 && all.sound_long_records == 0) {
      reader.dialect.quotes_span_lines = false;
      return true;
    }
    check_quotes(all);
    if (all.shifted_rows[0] > 0) {
      const auto& [place, value] = all.shifted_rows.first();
      throw OpenQuestions(fmt::format("{}: {} is out of line, as if one value were empty and "
                                      "another had a blank in it; if so, put both in quotes",
                                      place, value),
                          {{"--keep-all-rows", "", "each word is one field, wherever it stands"}});
    }
    // A record with an odd end may have a separator in a value, which has pushed the rest to the
    // right. It would then truly end sooner than it seems to, so this is safe if no good one does.
    if (all.findings.odd_ends > 0 && all.least_used != SIZE_MAX &&
        all.most_used_by_odd <= all.least_used &&
        std::exchange(reader.trailing_delimiters, unlimited) != unlimited) {
      return true;
    }
    if (!all.totals || all.findings.records <= 2 || std::exchange(has_judged_totals_, true) ||
        !adds_up(plain_reader(*layout_), scan_, all.totals->text)) {
      return false;
    }
    reader.tidying.rejected_records.push_back(all.totals->text);
    layout_->totals_label = all.totals->label;
    return true;
  }

  // Many programs write tabs between fields and know nothing of quotes.
  void check_quotes(const Stretch& all) const {
    if (declared_->quote || !layout_->reader.file.name.empty()) return;
    const bool has_tabs = layout_->reader.dialect.delimiter == "\t";
    const bool may_merge = all.merged_records[0] > 0 &&
                           all.merged_records[0] == all.sound_long_records &&
                           (has_tabs || layout_->width > 2);
    if (!may_merge && (!has_tabs || all.stray_quotes[0] == 0)) return;
    const auto& [place, value] = (may_merge ? all.merged_records : all.stray_quotes).first();
    const auto& quote = layout_->reader.dialect.open_quote;
    throw OpenQuestions(
        fmt::format("{}: {} {}", place, value,
                    may_merge ? "is one record if its quotes count, and otherwise one on each line"
                              : "has a quote that does not enclose its field"),
        {{"--quote", "none", "quotes are plain text in this file"},
         {"--quote", quote,
          may_merge ? "a quoted value has a line end in it"
                    : "they enclose values, and such rows are rejected"}});
  }

  void count_rows_above(Skipped& skipped) const {
    const auto lines_of = [](const SampleRows& rows) {
      int64_t lines = 0;
      for (const auto& row : rows) lines += 1 + std::ranges::count(row.text, '\n');
      return lines;
    };
    skipped.titles += lines_of(layout_->titles);
    skipped.header += lines_of(layout_->header);
    skipped.blank += static_cast<int64_t>(layout_->skipped_rows - layout_->titles.size() -
                                          layout_->header.size());
  }

  Scan scan_;
  Layout* layout_;
  const Declared* declared_;
  const Interests* interests_;
  Findings start_;
  bool has_judged_totals_ = false;
};

}  // namespace

Findings scan_file(const std::string& path, Layout& layout, const Declared& declared,
                   const Interests& interests, const std::function<void(int64_t)>& progress) {
  return FileScan(path, layout, declared, interests).run(progress);
}

}  // namespace convoy::sniff
