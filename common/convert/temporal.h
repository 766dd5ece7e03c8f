#pragma once

// Dates and times in ISO 8601 form. The server rounds fractions to the column's precision.

#include "common/convert/encoder.h"

namespace convoy {

Verdict encode_date(std::string_view text, int32_t modifier, char*& out);
Verdict encode_time(std::string_view text, int32_t modifier, char*& out);
Verdict encode_timestamp(std::string_view text, int32_t modifier, char*& out);
// Zone names, and times with no zone outside UTC, need the server's own zone rules.
Verdict encode_timestamptz(std::string_view text, int32_t modifier, char*& out);
Verdict encode_timestamptz_in_utc(std::string_view text, int32_t modifier, char*& out);

}  // namespace convoy
