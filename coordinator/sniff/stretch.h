#pragma once

// What the splits of one file hold, as the workers' own readers see them.

#include <functional>
#include <set>

#include "common/messages/split.h"
#include "coordinator/sniff/backslashes.h"
#include "coordinator/sniff/findings.h"
#include "coordinator/sniff/layout.h"

namespace convoy::sniff {

// Findings, and what may call for reading the file anew in another way.
struct Stretch {
  Findings findings;
  Backslashes backslashes;
  std::set<std::string> skipped_texts;  // Of repeated headers.
  bool has_comments = false;
  Tally<1> shifted_rows;  // Among aligned columns.

  // Records of several lines.
  int64_t sound_long_records = 0;
  int64_t damaged_long_records = 0;
  // Those of the sound ones in which each line would be a record, if quotes were text.
  Tally<1> merged_records;
  Tally<1> stray_quotes;  // Malformed, and with the right number of fields if quotes are text.

  // Less the empty fields at their end: the fewest fields of a good record, and the most of one
  // with an odd end.
  size_t least_used = SIZE_MAX;
  size_t most_used_by_odd = 0;

  struct Totals {
    std::string text;
    std::string label;
  };
  std::optional<Totals> totals;  // The last record, if it is labelled as such.

  Stretch& operator+=(const Stretch& later);
};

using InterestsInKeys =
    std::function<std::vector<Evidence::Interest>(const std::vector<std::string>&)>;

// With a field for each of the file's, and none of the rules that skip records.
ReaderPlan plain_reader(const Layout& layout);

// `start` has the evidence for each field, which is empty. These throw Failure.
Stretch read_delimited(const Split& split, std::string_view bytes, const Layout& layout,
                       const Declared& declared, const Findings& start);
Stretch read_json(const Split& split, std::string_view bytes, const Layout& layout,
                  const InterestsInKeys& interests_in);

}  // namespace convoy::sniff
