#pragma once

// The data link, between a producer and a consumer. Members correspond by position to the fields
// of proto/batch.capnp.

#include <variant>

#include "common/messages/split.h"

namespace convoy {

// Where a row came from.
struct Origin {
  uint64_t line = 0;
  std::string record;   // As in the file, less its line end. A typed row is given as JSON.
  std::string section;  // Such as "row group 2, row 7", if the line alone would be hard to find.
};

// Why a row was refused.
struct Cause {
  std::string field;
  std::string sqlstate;
  int32_t code = 0;  // Teradata's error number.
  std::string message;
};

struct Reject {
  Origin origin;
  Cause cause;
  int32_t branch = -1;  // If the row got as far as having one.
};

enum class CopyFormat : uint16_t { Binary, Text };

// Describes the rows that travel with it, and what the producer kept out of them. They are COPY
// rows for a table, and finished records for a file.
struct Batch {
  Split split;
  bool ends_split = false;
  CopyFormat format = CopyFormat::Binary;
  uint64_t rows = 0;
  Counts counts;  // Read, malformed, filtered and logged.
  std::vector<Reject> rejects;
  std::string error_records;    // For the reader's error file.
  std::vector<Sample> samples;  // Of the malformed records.
  uint32_t target = 0;
  uint64_t deal = 0;  // Its number.
  bool ends_deal = false;
  std::string record_ends;       // For a file: an array of uint32_t.
  double held_back_seconds = 0;  // As in Timing.
  std::string row_hashes;        // If the target wants them: an array of uint64_t.
};

// Numbered like any message, so that the loss of the one before it is noticed.
struct Ping {};

// Answers a Recall. A batch is known by the sequence number of its message.
struct Origins {
  uint64_t batch = 0;
  std::vector<Origin> origins;
};

struct Downstream {
  uint64_t sequence = 0;
  std::variant<Ping, Batch, Origins> body;
};

// The consumer is done with this batch and those before it, which frees their bytes of the window.
struct Credit {
  uint64_t batch = 0;
};

// Asks for the origins of rows that the server refused.
struct Recall {
  uint64_t batch = 0;
  std::vector<uint64_t> rows;
};

// Not numbered: each of these can be repeated without harm.
struct Upstream {
  std::variant<Credit, Recall> body;
};

}  // namespace convoy
