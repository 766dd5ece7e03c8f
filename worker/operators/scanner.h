#pragma once

#include "worker/operators/instance.h"
#include "worker/sources/source.h"

namespace convoy {

// Cuts inputs into splits, one at the coordinator's request, so that it reads only a little ahead.
class Scanner {
 public:
  explicit Scanner(AttemptContext& context) : context_(&context) {}

  // Scan or Cut. It reports the answer.
  void obey(const Order::Body& order);

 private:
  void open(const Scan& scan);
  uint64_t size_here(const Scan& scan) const;
  void cut(uint64_t most_records);

  AttemptContext* context_;
  std::optional<uint32_t> claimed_file_;
  uint32_t source_ = 0;
  std::map<uint32_t, std::unique_ptr<Source>> sources_;  // By number.
};

// Of a split that a scanner has cut, here if it is held.
std::shared_ptr<const Buffer> bytes_of(const Split& split, HeldSplits& held);

}  // namespace convoy
