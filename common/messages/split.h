#pragma once

// Splits, and the account of their rows. Members correspond by position to the fields of
// proto/batch.capnp.

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "common/messages/plan.h"

namespace convoy {

// Compares in input order.
struct SplitId {
  uint32_t file = 0;
  uint64_t byte_offset = 0;  // In the file once it is decompressed and in UTF-8.

  bool operator==(const SplitId&) const = default;
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the generated comparison.
  std::strong_ordering operator<=>(const SplitId&) const = default;
};

// The ledger's name for the application of all staged rows.
// If they are divided by key, each partition's number is its byte offset, and their count its size.
constexpr SplitId application_id{.file = 0x7FFFFFFF};
constexpr bool is_application(SplitId id) { return id.file == application_id.file; }

// One of several shares of the staged rows, which sessions apply side by side.
struct Partition {
  uint32_t number = 0;
  uint32_t count = 1;
};

// A run of whole records of one input: a file, a pipe, or a part of a query.
struct Split {
  SplitId id;
  std::string path;
  uint64_t bytes = 0;
  uint64_t first_line = 1;
  uint64_t lines = 0;  // Line ends in it.
  uint64_t hash = 0;
  bool cr_ends_record = false;
  bool held = false;    // Cannot be read by position: the worker that cut it keeps its bytes.
  std::string charset;  // The reader's, with the byte order settled.
  uint32_t source = 0;
  std::string location;  // These two as in Scan.
  uint32_t host_bytes = 0;
  // For each field of the file, its place in the schema, or -1 if it is left out. Empty if the
  // file has the schema's order.
  std::vector<int32_t> field_places;
};

// Of a Split or a Scan: what to open.
template <class Input>
std::string path_to_open(const Input& input) {
  return input.location.empty() ? input.path.substr(input.host_bytes) : input.location;
}

// Rows of the target, as opposed to rows of the input.
struct Tally {
  int64_t inserted = 0;
  int64_t updated = 0;
  int64_t deleted = 0;

  Tally& operator+=(const Tally& other) {
    return *this = {inserted + other.inserted, updated + other.updated, deleted + other.deleted};
  }
  bool operator==(const Tally&) const = default;
};

struct Counts {
  int64_t read = 0;
  int64_t applied = 0;
  int64_t rejected = 0;    // To error table 1.
  int64_t violations = 0;  // To error table 2.
  int64_t malformed = 0;   // To the reader's error file.
  int64_t filtered = 0;
  int64_t duplicates = 0;
  int64_t staged = 0;  // Waiting in the work table. Negative for the application, which takes them.
  int64_t logged = 0;  // Copied to the error file and loaded too, so outside the balance.

  // Further entries in the error tables, for rows that the balance counts elsewhere.
  int64_t also_rejected = 0;
  int64_t also_violations = 0;
  std::vector<Tally> tallies;  // Of Update and Stream, as ChangePlan labels them.
  int64_t cut_values = 0;      // By LossyConversions.

  Counts& operator+=(const Counts& other);
  bool operator==(const Counts&) const = default;

  int64_t accounted() const {
    return applied + rejected + violations + malformed + filtered + duplicates + staged;
  }
  // The rows that a report calls rejected.
  int64_t bad() const { return rejected + violations + malformed; }
  uint64_t against(const Limits& limits) const {
    return rejected + also_rejected + (limits.counts_violations ? violations + also_violations : 0);
  }
  bool reach(const Limits& limits) const { return against(limits) >= limits.rejected; }
};

// A bad row as the console names it.
struct Sample {
  uint32_t file = 0;
  uint64_t line = 0;
  std::string text;  // "file:line: field: cause".
};

constexpr size_t max_samples = 10;

// Keeps the first `max_samples` in input order.
void add_sample(std::vector<Sample>& samples, Sample sample);

}  // namespace convoy
