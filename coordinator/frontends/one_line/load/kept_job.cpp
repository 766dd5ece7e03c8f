#include <fmt/core.h>

#include "common/convert/spelling.h"
#include "coordinator/frontends/one_line/load/load.h"

namespace convoy::one_line {
namespace {

// False if one reader cannot read the files of both. `feed` is then of no further use.
bool take_in(Feed& feed, const Feed& other) {
  auto& layout = feed.group.layout;
  const auto& theirs = other.group.layout;
  const bool goes_by_name = layout.has_named_fields() || !layout.reader.header.names.empty();
  if (!layout.has_form_of(theirs) || (!goes_by_name && feed.columns != other.columns)) return false;
  for (size_t i = 0; i < other.names.size(); ++i) {
    if (!other.columns[i]) {
      feed.other_names.push_back(other.names[i]);
      continue;
    }
    const size_t field = std::ranges::find(feed.columns, other.columns[i]) - feed.columns.begin();
    const auto both = feed.group.readings[field].with(other.group.readings[i]);
    if (!both || (layout.has_named_fields() && feed.names[field] != other.names[i])) return false;
    feed.group.readings[field] = *both;
  }
  if (layout.totals_label.empty()) layout.totals_label = theirs.totals_label;
  layout.titles.insert(layout.titles.end(), theirs.titles.begin(), theirs.titles.end());
  sniff::add_tidying(layout.reader.tidying, theirs.reader.tidying);
  layout.may_have_comments &= theirs.may_have_comments;
  return layout.may_have_comments || !layout.reader.tidying.skips_comments;
}

// 15 Mar 2024 does not show how a later file's 03/04/2024 is read, nor 5 € how 1.250 € is.
void choose_strictly(Feed& feed) {
  const bool has_semicolons = feed.group.layout.reader.dialect.delimiter == ";";
  for (size_t i = 0; i < feed.names.size(); ++i) {
    const auto& reading = feed.group.readings[i];
    auto& notation = feed.notations[i] = reading.chosen();
    const auto fits = [&](Spelling spelling) {
      return (reading.spellings & sniff::bit_of(spelling)) != 0;
    };
    if (has_semicolons && reading.interest == sniff::Evidence::Interest::Numbers &&
        fits(Spelling::DecimalComma) && fits(Spelling::DecimalPoint)) {
      notation.spelling = Spelling::DecimalPoint;
    }
    notation.is_unproved =
        opposite_of(notation.spelling) != notation.spelling && fits(opposite_of(notation.spelling));
  }
}

// Later files may have what these lack, and other sums in their totals.
void tidy_ahead(sniff::Layout& layout, const sniff::Declared& declared) {
  auto& reader = layout.reader;
  // No header would show that a later file lacks the titles, and has data in their place.
  if (layout.header.empty() && !declared.skipped_rows) {
    layout.skipped_rows = 0;
    for (const auto& title : layout.titles) reader.tidying.skipped_records.push_back(title.text);
  }
  if (layout.has_named_fields()) return;
  if (!declared.has_no_null_text && reader.file.name.empty() &&
      !reader.dialect.has_backslash_escapes) {
    sniff::add_tidying(reader.tidying, {.null_texts = {"\\N"}});
  }
  reader.tidying.skips_headers =
      !declared.keeps_all_rows && reader.header.names.size() > 1 && !layout.repeatable.empty();

  reader.tidying.totals_label = layout.totals_label;
}

Feed with_paths(const Feed& feed, std::vector<std::string> paths) {
  return {{std::move(paths), feed.group.layout, feed.group.findings, feed.group.readings},
          feed.names,
          feed.columns,
          feed.notations};
}

void keep_wildcards(LoadPlan& plan, const std::vector<Inputs::Argument>& arguments) {
  std::map<std::string_view, const Feed*> feed_of;
  for (const auto& feed : plan.feeds) {
    for (const auto& path : feed.group.paths) feed_of[path] = &feed;
  }
  std::vector<Feed> kept;
  const Feed* last = nullptr;
  for (const auto& [text, is_pattern, paths] : arguments) {
    if (is_pattern) last = nullptr;
    for (const auto& path : paths) {
      // An empty file has no feed.
      if (!feed_of.contains(path)) continue;
      const auto* feed = feed_of.at(path);
      if (last == nullptr || (!is_pattern && feed != last)) {
        kept.push_back(with_paths(*feed, {}));
        if (is_pattern) kept.back().pattern = text;
      } else if (feed != last && !take_in(kept.back(), *feed)) {
        throw usage_failure(
            fmt::format("{} is not written as {} is, so no one reader can take all of {}",
                        printable(path), printable(kept.back().group.paths[0]), printable(text)),
            "give a wildcard for each kind of file, or name the files one by one");
      }
      kept.back().group.paths.push_back(path);
      last = feed;
    }
    if (is_pattern && last == nullptr) {
      throw usage_failure(printable(text) +
                          ": its files are empty, so there is no layout to write a script for");
    }
    if (is_pattern) last = nullptr;
  }
  for (auto& feed : kept) choose_strictly(feed);
  plan.feeds = std::move(kept);
}

}  // namespace

script::Job kept_job(LoadPlan plan, LoadRequest request,
                     const std::vector<Inputs::Argument>& arguments) {
  keep_wildcards(plan, arguments);
  for (auto& feed : plan.feeds) tidy_ahead(feed.group.layout, request.declared);
  // Later files may declare another encoding than these do, or none.
  plan.charset = request.declared.charset;
  // The script is to read the pipes themselves.
  request.declared.pipe_copies.clear();
  return load_job(plan, request);
}

}  // namespace convoy::one_line
