#include "common/stores/archives/zip_end.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/stores/stream.h"

namespace convoy {
namespace {

using namespace std::string_view_literals;

// A zip file ends with these records, in reverse order. Only Zip64 has the second and the third.
constexpr size_t end_bytes = 22;
constexpr size_t locator_bytes = 20;
constexpr size_t end64_bytes = 56;
constexpr size_t longest_comment = 0xFFFF;

struct End {
  uint64_t entries = 0;
  uint64_t stated_place = 0;  // Where the list of members ends, by the record's own numbers.
  uint64_t place = 0;         // Where the record is.
};

uint64_t number_at(std::string_view bytes, size_t offset, size_t size) {
  uint64_t number = 0;
  for (size_t i = size; i-- > 0;) number = number << 8 | static_cast<uint8_t>(bytes[offset + i]);
  return number;
}

// `tail` is the file from `tail_place` on, and has the record at `offset`.
End end_at(std::string_view tail, uint64_t tail_place, size_t offset) {
  if (offset >= locator_bytes + end64_bytes &&
      tail.substr(offset - locator_bytes).starts_with("PK\6\7")) {
    const size_t start = offset - locator_bytes - end64_bytes;
    if (const auto record = tail.substr(start); record.starts_with("PK\6\6")) {
      return {number_at(record, 32, 8), number_at(record, 40, 8) + number_at(record, 48, 8),
              tail_place + start};
    }
  }
  const auto record = tail.substr(offset);
  return {number_at(record, 10, 2), number_at(record, 12, 4) + number_at(record, 16, 4),
          tail_place + offset};
}

}  // namespace

void check_zip_end(InputFile& file, uint64_t entries) {
  const uint64_t size = file.whole_size();
  const uint64_t tail_place =
      size - std::min<uint64_t>(size, end64_bytes + locator_bytes + end_bytes + longest_comment);
  Buffer bytes;
  while (tail_place + bytes.size() < size &&
         file.read(tail_place + bytes.size(), size - tail_place - bytes.size(), bytes)) {
    file.wait();
  }
  const auto tail = bytes.view();
  const size_t offset = tail.size() < end_bytes ? std::string_view::npos
                                                : tail.rfind("PK\5\6", tail.size() - end_bytes);
  if (offset == std::string_view::npos) throw DamagedInput::cut_off(file.name(), "zip");
  const auto damage = [&](std::string_view reason) {
    auto failure = DamagedInput::unreadable(file.name(), "zip", reason);
    failure.hint = "fetch it again; zip files that were joined must be loaded as separate files";
    return failure;
  };
  const auto end = end_at(tail, tail_place, offset);
  // What comes before a zip file that extracts itself is a program, and holds no rows.
  if (end.stated_place != end.place && file.starts_with("PK\3\4")) {
    throw damage("its list of members covers only a part of the file");
  }
  // Tapes and some transfers pad a file.
  if (tail.find_first_not_of("\0\r\n \x1A"sv,
                             offset + end_bytes + number_at(tail, offset + 20, 2)) !=
      std::string_view::npos) {
    throw damage("other bytes follow its end");
  }
  // Writers that lack Zip64 let a count of two bytes overflow, or stop it at its highest value.
  constexpr uint64_t most_counted = 0xFFFF;
  if (end.entries != entries && end.entries != (entries & most_counted) &&
      end.entries != std::min(entries, most_counted)) {
    throw damage(fmt::format("it lists {} entries, and {} can be found", end.entries, entries));
  }
}

}  // namespace convoy
