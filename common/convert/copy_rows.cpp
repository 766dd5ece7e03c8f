#include "common/convert/copy_rows.h"

#include "common/convert/encoder.h"

namespace convoy {

using namespace std::string_view_literals;

namespace {

// An array wants a backslash before each quote and backslash, and COPY wants that one doubled.
void append_element(Buffer& out, std::string_view copy_text) {
  if (copy_text == "\\N") return out.append("NULL");
  out.append('"');
  for (size_t i = 0; i < copy_text.size(); ++i) {
    const auto piece = copy_text.substr(i, copy_text[i] == '\\' ? 2 : 1);
    if (piece == "\"" || piece == "\\\\") out.append("\\\\");
    out.append(piece);
    i += piece.size() - 1;
  }
  out.append('"');
}

}  // namespace

void append_copy_text(Buffer& out, std::string_view text) {
  char* const start = out.room(text.size() * 2);
  char* to = start;
  for (const char c : text) {
    const size_t special = c > '\r' && c != '\\' ? std::string_view::npos : "\\\t\n\r"sv.find(c);
    if (special != std::string_view::npos) *to++ = '\\';
    *to++ = special == std::string_view::npos ? c : "\\tnr"[special];
  }
  out.grow(to - start);
}

void append_copy_bytea(Buffer& out, std::string_view bytes) {
  out.append("\\\\x");
  out.append_hex(bytes);
}

void gather_into_arrays(const pg::WorkLayout& layout, Buffer& out, size_t start) {
  const std::string row(out.view().substr(start));
  std::vector<std::string_view> values;
  for (size_t at = 0; at < row.size(); at += values.back().size() + 1) {
    values.push_back(std::string_view(row).substr(at, row.find_first_of("\t\n", at) - at));
  }
  out.truncate(start);
  for (const auto& column : layout.columns()) {
    if (column.is_array) {
      char separator = '{';
      for (const size_t slot : column.slots) {
        out.append(std::exchange(separator, ','));
        append_element(out, values[slot]);
      }
      out.append('}');
    } else {
      out.append(values[column.slots[0]]);
    }
    out.append(&column == &layout.columns().back() ? '\n' : '\t');
  }
}

void CopyRows::index() {
  size_t at = 0;
  for (size_t row = 0; row < count_; ++row) {
    starts_.push_back(at);
    if (format_ == CopyFormat::Text) {
      at = bytes_.find('\n', at) + 1;
      continue;
    }
    auto fields = read_big_endian(bytes_.substr(at, 2));
    for (at += 2; fields > 0; --fields) {
      at += 4 + std::max<int64_t>(0, read_big_endian(bytes_.substr(at, 4)));
    }
  }
  starts_.push_back(at);
}

std::vector<std::string_view> CopyRows::stream(size_t begin, size_t end) {
  auto rows = bytes_;
  if (end - begin < count_) {
    if (starts_.empty()) index();
    rows = bytes_.substr(starts_[begin], starts_[end] - starts_[begin]);
  }
  if (format_ == CopyFormat::Text) return {rows};
  return {"PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0"sv, rows, "\377\377"sv};
}

}  // namespace convoy
