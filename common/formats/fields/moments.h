#pragma once

// Dates, times and periods of them.

#include <chrono>

#include "common/formats/fields/codec.h"

namespace convoy {

// A date, a time of day or both, as a clock in its zone shows them.
struct Moment {
  std::chrono::year_month_day date = std::chrono::year{2000} / 1 / 1;
  int64_t micros = 0;  // Since midnight.
  bool has_zone = false;
  int zone_minutes = 0;

  int hour() const { return static_cast<int>(micros / 3'600'000'000); }
  int minute() const { return static_cast<int>(micros / 60'000'000 % 60); }
  int second() const { return static_cast<int>(micros / 1'000'000 % 60); }
};

// From ISO text, in the years 1 to 9999. With a date, the time may be left out.
Verdict parse_moment(std::string_view text, bool has_date, Moment& moment);

void append_digits(Buffer& out, int64_t value, int width);
void append_date(Buffer& out, const Moment& moment);
// With as many digits of the fraction as it needs if `scale` is negative.
void append_time(Buffer& out, const Moment& moment, int scale);
void append_fraction(Buffer& out, int64_t micros, int scale);
void append_zone(Buffer& out, const Moment& moment);
// Whether `scale` digits hold the fraction.
bool has_scale(int64_t micros, int scale);

FieldDecoder decode_intdate;
FieldDecoder decode_moment;
FieldDecoder decode_period;

FieldEncoder encode_intdate;
FieldEncoder encode_moment;
FieldEncoder encode_period;

}  // namespace convoy
