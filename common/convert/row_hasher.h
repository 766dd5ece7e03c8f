#pragma once

#include "common/buffer.h"
#include "common/messages/plan.h"

namespace convoy {

// Hashes rows so that any two which the server would find identical once stored, by each
// column's equality, get the same hash. So if no two hashes are equal, no two rows are.
class RowHasher {
 public:
  explicit RowHasher(bool session_is_utc) : session_is_utc_(session_is_utc) {}

  void start() { canonical_.truncate(0); }
  void add_null() { canonical_.append('\xFF'); }
  // `bytes` are the value in binary COPY form, or nothing if only the server can read it. False if
  // only the server knows what the value will come to.
  bool add(const ValueType& type, const std::string_view* bytes);
  // The same for all the fields of a row in that form.
  bool add_row(const std::vector<Slot>& slots, std::string_view fields);
  uint64_t hash() const;

 private:
  bool add_numeric(std::string_view bytes, int32_t modifier);

  bool session_is_utc_;
  Buffer canonical_;
};

}  // namespace convoy
