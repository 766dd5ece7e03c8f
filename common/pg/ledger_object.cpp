#include "common/pg/ledger_object.h"

#include "common/messages/codec.h"
#include "common/pg/large_object.h"

namespace convoy::pg {
namespace {

constexpr uint32_t piece_bytes = 1 << 20;
// Enough for the table of segments at the start of any message.
constexpr size_t header_bytes = 4096;

// `take` gets each record and its place, and returns whether to go on.
void scan(Connection& session, uint32_t object,
          const std::function<bool(LedgerRecord&, uint64_t byte_offset)>& take) {
  std::string buffer;
  for (uint64_t start = 0;;) {
    const auto piece = read_object(session, object, start + buffer.size(), piece_bytes);
    if (piece.empty()) return;
    std::string_view rest = buffer += piece;
    for (size_t size = 0; (size = message_bytes(rest.substr(0, header_bytes))) <= rest.size();
         rest.remove_prefix(size), start += size) {
      if (auto record = decode<LedgerRecord>(rest.substr(0, size)); !take(record, start)) return;
    }
    buffer.erase(0, buffer.size() - rest.size());
  }
}

}  // namespace

void create_ledger_object(Connection& session, uint32_t object) {
  session.begin();
  create_object(session, "Made by Convoy: ledger, format 2", object);
  session.commit();
}

void append_record(Connection& session, uint32_t object, const LedgerRecord& record) {
  append_to_object(session, object, encode(record));
}

void read_records(Connection& session, uint32_t object,
                  const std::function<void(LedgerRecord&)>& take) {
  scan(session, object, [&](LedgerRecord& record, uint64_t) {
    take(record);
    return true;
  });
}

void discard_staged_records(Connection& session, uint32_t object) {
  scan(session, object, [&](const LedgerRecord& record, uint64_t byte_offset) {
    if (!record.is_direct) truncate_object(session, object, byte_offset);
    return record.is_direct;
  });
}

}  // namespace convoy::pg
