#include "common/formats/fields/lob_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>

#include "common/file.h"
#include "common/formats/output_names.h"
#include "common/hash.h"
#include "common/stores/archives/member_path.h"

namespace convoy {
namespace {

namespace fs = std::filesystem;

Buffer read_lob(std::string_view name, const std::string& data_path, uint64_t most) {
  if (name.find('\0') != std::string_view::npos) {
    throw Failure(show_value(name) + " is not a file name");
  }
  std::error_code ignored;
  const auto member = split_member_path(data_path);
  const auto beside = fs::path(member ? member->archive : data_path).parent_path() / name;
  const bool is_beside = !fs::exists(name, ignored) && fs::exists(beside, ignored);
  // Opening a pipe would otherwise wait for ever.
  File file(is_beside ? beside.string() : std::string(name), O_RDONLY | O_NONBLOCK);
  if (!fs::is_regular_file(file.path(), ignored)) {
    throw Failure(printable(name) + " is not an ordinary file");
  }
  const uint64_t size = file.stamp().size;
  if (size > most) {
    throw Failure(fmt::format("{} has {} bytes and MaxRecordSize leaves room for {}",
                              printable(name), size, most));
  }
  Buffer bytes;
  bytes.grow(file.read(bytes.room(size + 1), size + 1));
  if (bytes.size() != size) throw Failure(printable(name) + " changed while it was being read");
  return bytes;
}

}  // namespace

std::optional<Cause> LobReader::read(const SchemaField& field, std::string_view name,
                                     const std::string& data_path, uint64_t& bytes_left,
                                     Buffer& out) const {
  Buffer bytes;
  try {
    bytes = read_lob(name, data_path, bytes_left);
  } catch (const Failure& failure) {
    return refusal(field, "58030", failure.what());
  }
  bytes_left -= bytes.size();
  if (field.layout.kind == FieldKind::BlobByName) {
    decode_bytes(bytes.view(), field.layout, out);
    return std::nullopt;
  }
  if (charset_.empty()) {
    out = std::move(bytes);
  } else {
    const auto marked = charset_by_mark(bytes.view());
    Charset(marked.starts_with(charset_) ? marked : ordered_charset(charset_))
        .decode(bytes.view(), true, out);
  }
  if (out.view().starts_with(utf8_mark)) out.drop_front(utf8_mark.size());
  return std::nullopt;
}

std::optional<Cause> LobWriter::add(size_t index, std::string_view text, int64_t place,
                                    Buffer& path) {
  const auto& field = plan_->fields[index];
  const auto& lobs = plan_->lobs;
  Buffer bytes;
  if (field.layout.kind == FieldKind::BlobByName) {
    if (encode_bytes(text, field.layout, bytes) != Verdict::Ok) {
      return refusal(field, "22P02", show_value(text) + " is not a valid BLOB");
    }
  } else {
    // A reader drops one mark, which must not be the value's own.
    if (lobs.adds_mark || text.starts_with(utf8_mark)) {
      bytes.append(in_charset(utf8_mark, plan_->charset));
    }
    if (!codec_.append_text(text, bytes)) return codec_.bad_text(field, text);
  }
  const auto& extension = field.extension.empty() ? lobs.extension : field.extension;
  // With the hash, no export replaces a file that an earlier one's records name.
  auto name = fmt::format("{}_c{}_r{}_{}{}{}", lobs.base_name, index + 1, place,
                          to_hex(hash_bytes(bytes.view())),
                          extension.empty() || extension[0] == '.' ? "" : ".", extension);
  path.append((fs::path(lobs.folder) / name).string());
  files_.emplace_back(std::move(name), std::move(bytes));
  return std::nullopt;
}

void LobWriter::write() {
  for (const auto& [name, bytes] : files_) {
    const auto folder = lob_staging(*plan_);
    if (::mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) throw file_failure(folder, "create");
    File(folder + "/" + name, O_WRONLY | O_CREAT | O_TRUNC, 0666).write(bytes.view());
  }
  forget();
}

}  // namespace convoy
