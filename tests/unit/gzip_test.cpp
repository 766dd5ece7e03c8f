#include <gtest/gtest.h>

#include "common/stores/archives/decompress.h"
#include "common/stores/archives/gzip_writer.h"
#include "common/text.h"
#include "tests/support/chance.h"

namespace convoy::test {
namespace {

// It gives a few bytes at a time, as a pipe may.
class Trickle final : public InputFile {
 public:
  Trickle(std::string bytes, size_t step)
      : InputFile("a.gz"), bytes_(std::move(bytes)), step_(step) {}

  bool read(uint64_t byte_offset, size_t /*wanted*/, Buffer& out) override {
    out.append(std::string_view(bytes_).substr(byte_offset, step_));
    return byte_offset < bytes_.size();
  }
  uint64_t whole_size() override { return bytes_.size(); }

 private:
  std::string bytes_;
  size_t step_;
};

std::string unzipped(const std::string& bytes, size_t step) {
  Trickle file(bytes, step);
  const auto stream = decompress(file, Compression::Gzip);
  Buffer out;
  try {
    while (stream->read(out, step + 2)) {
    }
  } catch (const DamagedInput&) {
    return "(damaged)";
  }
  return std::string(out.view());
}

// With an extra field, a name and a comment in its header, if it is to be long.
std::string member_of(const std::string& text, bool has_long_header) {
  std::string member(GzipWriter().compress(text, true));
  if (!has_long_header) return member;
  member[3] = 4 | 8 | 16;
  return member.insert(10, std::string("\3\0abcrows.csv\0a comment\0", 24));
}

TEST(Gzip, MembersComeBackHoweverTheyArriveAndDamageIsNoticed) {
  for_all([&]() -> std::string {
    std::string text;
    std::string bytes;
    for (int members = between(1, 3); members > 0; --members) {
      const auto part = some_of({"a", "1|b\n", std::string(300, 'x'), "é"}, 40);
      text += part;
      bytes += member_of(part, between(0, 1) == 0);
    }
    const auto step = static_cast<size_t>(between(0, 1) == 0 ? between(1, 12) : 10'000);
    if (unzipped(bytes, step) != text) return "it does not come back";
    if (unzipped(bytes.substr(0, bytes.size() - between(1, 12)), step) != "(damaged)") {
      return "a cut is not noticed";
    }
    if (unzipped(bytes + one_of({"x", "\x1F", "1|a\n2|b\n3|c\n"}), step) != "(damaged)") {
      return "bytes after it are lost";
    }
    auto& byte = bytes[between(0, static_cast<int>(bytes.size()) - 1)];
    byte = static_cast<char>(byte ^ 1 << between(0, 7));
    const auto found = unzipped(bytes, step);
    return found == text || found == "(damaged)" ? "" : "a changed bit gives " + printable(found);
  });
}

}  // namespace
}  // namespace convoy::test
