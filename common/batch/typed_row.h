#pragma once

// Rows whose values keep their binary types. Each value is a tag and then its data, so files of one
// load need not agree on a type. Numbers are little-endian. Ledgers hold hashes of these bytes, so
// the layout may never change; a new tag goes at the end.
//
// It is all in this header, since convoy-arrow links to nothing else of Convoy.

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "common/buffer.h"

namespace convoy::typed {

enum class Tag : uint8_t {
  Null,
  Bool,
  Integer,  // int64_t.
  Real,
  Double,
  Decimal,
  Date,         // int32_t: days since 1970.
  Time,         // A Moment, since midnight.
  Timestamp,    // A Moment, since 1970.
  TimestampTz,  // The same, in UTC.
  Interval,
  Uuid,
  // The data of the rest comes after its size, which is a uint32_t.
  Text,     // PostgreSQL can store it.
  RawText,  // It may have a NUL, or not be UTF-8.
  Number,   // As text, since it has too many digits for a Decimal.
  Json,
  Bytes,
  List,       // Of values.
  Object,     // Of values, in pairs of key and member.
  Unreadable  // Says why there is no value, which costs the row.
};

#pragma pack(push, 1)
struct Decimal {
  static constexpr int most_digits = 18;
  int64_t unscaled;
  uint8_t scale;  // Up to `most_digits`.
};
struct Moment {
  int64_t microseconds;
  uint16_t nanoseconds;  // After those, and below 1000.
};
struct Interval {
  int32_t months;
  int32_t days;
  Moment time;
};
// Before the values of each row.
struct RowHeader {
  uint32_t bytes;  // Of the values.
  uint32_t group;  // The row group, from 1. 0 if the format has none.
  uint32_t row;    // In that group, from 1.
};
#pragma pack(pop)

constexpr int64_t microseconds_a_day = 86'400'000'000;
// From 1970 to PostgreSQL's own epoch.
constexpr int32_t days_to_2000 = 10'957;

template <class Data>
Data load(const char* bytes) {
  Data data;
  std::memcpy(&data, bytes, sizeof data);
  return data;
}

struct Value {
  Tag tag = Tag::Null;
  std::string_view data;

  template <class Data>
  Data as() const {
    return load<Data>(data.data());
  }
};

// Removes the first value from `values`, which has one.
inline Value take(std::string_view& values) {
  static constexpr std::array<uint8_t, static_cast<size_t>(Tag::Text)> sizes{0,
                                                                             1,
                                                                             8,
                                                                             4,
                                                                             8,
                                                                             sizeof(Decimal),
                                                                             4,
                                                                             sizeof(Moment),
                                                                             sizeof(Moment),
                                                                             sizeof(Moment),
                                                                             sizeof(Interval),
                                                                             16};
  const auto tag = static_cast<Tag>(values[0]);
  const bool is_fixed = tag < Tag::Text;
  const size_t start = is_fixed ? 1 : 1 + sizeof(uint32_t);
  const size_t size = is_fixed ? sizes[static_cast<size_t>(tag)] : load<uint32_t>(&values[1]);
  const Value value{tag, {values.data() + start, size}};
  values.remove_prefix(start + size);
  return value;
}

inline void add_null(Buffer& out) { out.append(static_cast<char>(Tag::Null)); }

// For a tag before Text.
template <class Data>
void add(Buffer& out, Tag tag, Data data) {
  char* const to = out.room(1 + sizeof data);
  *to = static_cast<char>(tag);
  std::memcpy(to + 1, &data, sizeof data);
  out.grow(1 + sizeof data);
}

inline void add_text(Buffer& out, Tag tag, std::string_view text) {
  add(out, tag, static_cast<uint32_t>(text.size()));
  out.append(text);
}

// `add_members` appends the values of a List or an Object.
template <class AddMembers>
void add_nested(Buffer& out, Tag tag, AddMembers add_members) {
  add(out, tag, uint32_t{0});
  const size_t start = out.size();
  add_members();
  const auto size = static_cast<uint32_t>(out.size() - start);
  std::memcpy(out.data() + start - sizeof size, &size, sizeof size);
}

// Returns the size of the values that `add_values` has appended.
template <class AddValues>
size_t add_row(Buffer& out, uint32_t group, uint32_t row, AddValues add_values) {
  out.room(sizeof(RowHeader));
  out.grow(sizeof(RowHeader));
  const size_t start = out.size();
  add_values();
  const RowHeader header{static_cast<uint32_t>(out.size() - start), group, row};
  std::memcpy(out.data() + start - sizeof header, &header, sizeof header);
  return out.size() - start;
}

// Of the first row, with its header. 0 unless all of it is there.
inline size_t row_bytes(std::string_view rows) {
  if (rows.size() < sizeof(RowHeader)) return 0;
  const size_t bytes = sizeof(RowHeader) + load<RowHeader>(rows.data()).bytes;
  return bytes <= rows.size() ? bytes : 0;
}

// Removes the first row from `rows`, and returns it with its header.
inline std::string_view take_row(std::string_view& rows) {
  const auto row = rows.substr(0, row_bytes(rows));
  rows.remove_prefix(row.size());
  // Each row tells where the next starts, so the processor cannot look ahead by itself.
  __builtin_prefetch(rows.data() + std::min<size_t>(rows.size(), 2048));
  return row;
}

inline std::string_view values_of(std::string_view row) { return row.substr(sizeof(RowHeader)); }

}  // namespace convoy::typed
