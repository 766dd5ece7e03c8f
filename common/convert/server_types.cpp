#include "common/convert/server_types.h"

#include <arpa/inet.h>

#include <array>

#include "common/calendar.h"
#include "common/convert/temporal.h"
#include "common/take.h"

namespace convoy {
namespace {

template <class Integer>
void overwrite(Buffer& out, size_t at, Integer value) {
  char* to = out.data() + at;
  put_big_endian(to, value);
}

// Puts the length before what `add` appends.
template <class Add>
bool with_length(Buffer& out, Add add) {
  const size_t start = out.size();
  append_big_endian(out, int32_t{0});
  const bool is_done = add();
  is_done ? overwrite(out, start, static_cast<int32_t>(out.size() - start - 4))
          : out.truncate(start);
  return is_done;
}

// A family, the bits of the mask, a flag for cidr, and the address with its size.
bool add_inet(std::string_view text, Buffer& out) {
  const std::string address(text.substr(0, text.find('/')));
  const bool is_long = address.find(':') != std::string::npos;
  const int size = is_long ? 16 : 4;
  int bits = size * 8;
  text.remove_prefix(address.size());
  if (take(text, '/') && (text.starts_with('0') || take_digits(text, 3, bits) == 0)) return false;
  char* const to = out.room(4 + size);
  if (!text.empty() || bits > size * 8 ||
      inet_pton(is_long ? AF_INET6 : AF_INET, address.c_str(), to + 4) != 1) {
    return false;
  }
  std::ranges::copy(
      std::array{is_long ? '\3' : '\2', static_cast<char>(bits), '\0', static_cast<char>(size)},
      to);
  out.grow(4 + size);
  return true;
}

// As the server prints one with no negative part: 1 year 2 mons 3 days 04:05:06.7
bool add_interval(std::string_view text, Buffer& out) {
  std::array<int, 3> counts{};
  constexpr std::array<std::string_view, 3> units{" year", " mon", " day"};
  for (size_t i = 0; i < units.size(); ++i) {
    auto rest = text;
    int count = 0;
    if (take_digits(rest, 7, count) == 0 || !take(rest, units[i])) continue;
    take(rest, 's');
    if (!rest.empty() && !take(rest, ' ')) return false;
    counts[i] = count;
    text = rest;
  }
  int64_t microseconds = 0;
  if (!text.empty()) {
    int hours = 0;
    int minutes = 0;
    int seconds = 0;
    int fraction = 0;
    if (take_digits(text, 6, hours) == 0 || !take(text, ':') ||
        take_digits(text, 2, minutes) != 2 || !take(text, ':') ||
        take_digits(text, 2, seconds) != 2 || minutes > 59 || seconds > 59) {
      return false;
    }
    for (int digits = take(text, '.') ? take_digits(text, 6, fraction) : 6; digits < 6; ++digits) {
      if (digits == 0) return false;
      fraction *= 10;
    }
    microseconds = ((int64_t{hours} * 60 + minutes) * 60 + seconds) * 1'000'000 + fraction;
  }
  append_big_endian(out, microseconds);
  append_big_endian(out, counts[2]);
  append_big_endian(out, counts[0] * 12 + counts[1]);
  return text.empty();
}

bool add_plain(BinaryForm form, std::string_view text, Buffer& out) {
  if (form == BinaryForm::Inet) return add_inet(text, out);
  if (form == BinaryForm::Interval) return !text.empty() && add_interval(text, out);
  if (form == BinaryForm::Jsonb) out.append('\1');  // The version of the form.
  out.append(text);
  return form != BinaryForm::None;
}

bool add_element(const ValueType& array, std::string_view text, Buffer& out) {
  const auto kind = array.element_kind;
  if (kind == TypeKind::Other) return add_plain(array.binary_form, text, out);
  // An Encoder takes 12.0 for an integer, which the server refuses in an array.
  if (kind != TypeKind::Text &&
      (text.empty() || trim(text).size() != text.size() ||
       (is_integer(kind) && text.find_first_not_of("-0123456789") != std::string_view::npos))) {
    return false;
  }
  char* const start = out.room(text.size() + encoder_slack);
  char* end = start;
  const bool is_done = encoder_for(kind, false)(text, -1, end) == Verdict::Ok;
  out.grow(end - start);
  return is_done;
}

// Removes an element from the front of `rest`. `unescaped` holds it if that is needed.
bool take_element(std::string_view& rest, Value& element, std::string& unescaped) {
  if (!take(rest, '"')) {
    const auto is_plain = [](char c) {
      return c != ',' && c != '"' && c != '\\' && c != '{' && c != '}';
    };
    const auto text = rest.substr(0, std::ranges::find_if_not(rest, is_plain) - rest.begin());
    rest.remove_prefix(text.size());
    element = same_word(text, "NULL") ? Value() : text;
    // The server drops blanks here, and its versions differ on what those are.
    return !text.empty() && (text.front() & 0xFF) > ' ' && (text.back() & 0xFF) > ' ';
  }
  unescaped.clear();
  for (; !take(rest, '"'); rest.remove_prefix(1)) {
    take(rest, '\\');
    if (rest.empty()) return false;
    unescaped += rest[0];
  }
  element = Value(unescaped);
  return true;
}

// Of one dimension: their number, whether it has a NULL, the elements' type, its length and its
// start.
bool add_array(const ValueType& type, std::string_view text, Buffer& out) {
  if (!take(text, '{')) return false;
  const bool is_empty = text == "}";
  const size_t start = out.size();
  for (const uint32_t word : {is_empty ? 0U : 1U, 0U, type.element_oid}) {
    append_big_endian(out, word);
  }
  if (is_empty) return true;
  append_big_endian(out, int64_t{1});
  int32_t count = 0;
  std::string unescaped;
  for (bool has_more = true; has_more; has_more = take(text, ','), ++count) {
    Value element;
    if (!take_element(text, element, unescaped)) return false;
    if (!element) {
      append_big_endian(out, int32_t{-1});
      overwrite(out, start + 4, int32_t{1});
    } else if (!with_length(out, [&] { return add_element(type, *element, out); })) {
      return false;
    }
  }
  overwrite(out, start + 12, count);
  return text == "}";
}

}  // namespace

bool has_binary_form(const ValueType& type) {
  return type.kind != TypeKind::Other || type.binary_form != BinaryForm::None ||
         type.element_kind != TypeKind::Other;
}

bool encode_server_type(const ValueType& type, std::string_view text, Buffer& out) {
  return with_length(out, [&] {
    return type.element_oid != 0 ? add_array(type, text, out)
                                 : add_plain(type.binary_form, text, out);
  });
}

bool encode_local_time(const ZoneOffsets& zone, std::string_view text, Buffer& out) {
  std::array<char, encoder_slack> bytes{};
  char* end = bytes.data();
  if (encode_timestamp(text, -1, end) != Verdict::Ok) return false;
  const int64_t local = read_big_endian({bytes.data(), end});
  const auto& starts = zone.local_starts;
  const auto next = std::ranges::upper_bound(starts, calendar::floor_divide(local, 1'000'000));
  if (next == starts.begin() || next == starts.end()) return false;
  append_big_endian(out, int32_t{8});
  append_big_endian(out, local - int64_t{zone.offsets[next - starts.begin() - 1]} * 1'000'000);
  return true;
}

}  // namespace convoy
