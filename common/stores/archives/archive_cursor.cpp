#include "common/stores/archives/archive_cursor.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <filesystem>

#include "common/hint.h"
#include "common/stores/archives/decompress.h"
#include "common/stores/archives/zip_end.h"

namespace convoy {
namespace {

// Enough for the looks at a file's start that tell its compression and its layout.
constexpr size_t kept_bytes = size_t{4} << 20;
constexpr size_t block_bytes = size_t{256} << 10;

bool is_from_macos(const std::string& name) {
  const auto last = name.substr(name.rfind('/') + 1);
  return ('/' + name).find("/__MACOSX/") != std::string::npos || last.starts_with("._") ||
         last == ".DS_Store";
}

bool marks_office_document(const std::string& name) {
  return name == "[Content_Types].xml" || name == "META-INF/manifest.xml";
}

// A zip entry that is marked as a folder may yet have data, which must not be skipped.
bool is_folder(archive_entry* entry, ArchiveFormat format) {
  return archive_entry_filetype(entry) == AE_IFDIR &&
         (format != ArchiveFormat::Zip || archive_entry_size(entry) == 0);
}

std::string problem_of(archive_entry* entry) {
  if (archive_entry_hardlink(entry) != nullptr || archive_entry_filetype(entry) == AE_IFLNK) {
    return "this member is a link, not a file";
  }
  // zip records the type of its standard input along with the data. libarchive makes a pipe a
  // regular file, but gives none of the data of a socket or a terminal.
  if (archive_entry_filetype(entry) != AE_IFREG) return "this member is not a regular file";
  return archive_entry_is_encrypted(entry) != 0 ? "this member is encrypted" : "";
}

bool open_zip(InputFile& file, LibarchiveReader& reader) {
  file.whole_size();
  archive_read_support_format_zip_seekable(reader.handle());
  return reader.open();
}

}  // namespace

ArchiveCursor::ArchiveCursor(InputFile& file, Container container)
    : file_(&file),
      format_(container.archive),
      tar_check_(file.name()),
      reader_(file, format_ == ArchiveFormat::Zip ? "zip" : "tar",
              container.compression == Compression::None
                  ? nullptr
                  : decompress(file, container.compression)) {
  if (format_ == ArchiveFormat::Zip) {
    if (open_zip(file, reader_)) return;
    throw Failure(printable(file.name()) + ": this is not a whole zip file",
                  "fetch it again, or wait until it has been written");
  }
  archive_read_support_format_tar(reader_.handle());
  reader_.on_block = [this](uint64_t byte_offset, std::string_view bytes) {
    tar_check_.see(byte_offset, bytes);
  };
  if (!reader_.open()) throw reader_.damage();
}

bool ArchiveCursor::next() {
  if (!member_.name.empty()) passed_.insert(std::hash<std::string>()(member_.name));
  member_ = {};
  start_.truncate(0);
  bytes_read_ = 0;
  has_member_ended_ = false;
  while (auto* entry = reader_.next_entry()) {
    const char* path = archive_entry_pathname(entry);
    auto name = normal_member_name(path != nullptr ? path : "");
    // libarchive gives no name if one is said to be UTF-8 and is not.
    if (name.empty()) name = fmt::format("member-{}", archive_file_count(reader_.handle()));
    if (is_folder(entry, format_) || is_from_macos(name)) continue;
    if (format_ == ArchiveFormat::Zip && marks_office_document(name)) {
      throw Failure(printable(file_->name()) + ": this is a spreadsheet or another office document",
                    hint_for_each("Format = 'Excel' reads an .xlsx workbook; save any other as CSV",
                                  "save it as CSV, or as an .xlsx workbook", "save it as CSV"),
                    ExitCode::Failed, FailureKind::OfficeDocument);
    }
    member_ = {name, static_cast<uint64_t>(archive_entry_size(entry)), problem_of(entry)};
    return true;
  }
  if (format_ == ArchiveFormat::Zip) check_zip_end(*file_, archive_file_count(reader_.handle()));
  if (format_ == ArchiveFormat::Tar) {
    tar_check_.end_members_at(archive_read_header_position(reader_.handle()));
    // This also reaches the checksum of the compression.
    reader_.read_to_end();
    tar_check_.finish();
  }
  return false;
}

bool ArchiveCursor::find(const std::string& name) {
  while (member_.name != name) {
    if (!next()) return false;
  }
  return true;
}

bool ArchiveCursor::read(uint64_t byte_offset, size_t wanted, Buffer& out) {
  if (byte_offset < start_.size()) {
    out.append(start_.view().substr(byte_offset, wanted));
    return true;
  }
  for (Buffer skipped; bytes_read_ < byte_offset; skipped.truncate(0)) {
    if (!read_on(std::min<uint64_t>(byte_offset - bytes_read_, block_bytes), skipped)) return false;
  }
  return read_on(wanted, out);
}

bool ArchiveCursor::read_on(size_t wanted, Buffer& out) {
  const size_t before = out.size();
  has_member_ended_ = has_member_ended_ || !reader_.read(out, wanted);
  const auto bytes = out.view().substr(before);
  start_.append(bytes.substr(0, kept_bytes - start_.size()));
  bytes_read_ += bytes.size();
  return !has_member_ended_;
}

bool ArchiveCursor::has_passed(const std::string& name) const {
  return member_.name != name && passed_.contains(std::hash<std::string>()(name));
}

bool ArchiveCursor::can_reach(const std::string& name, uint64_t byte_offset) const {
  if (member_.name != name) return !has_passed(name);
  return byte_offset < start_.size() || byte_offset >= bytes_read_;
}

bool is_whole_zip(InputFile& file) {
  LibarchiveReader reader(file, "zip");
  return open_zip(file, reader);
}

std::string normal_member_name(std::string_view name) {
  std::vector<std::string> parts;
  for (const auto& part : std::filesystem::path(name).relative_path()) {
    if (!part.empty() && part != ".") parts.push_back(part);
  }
  return join(parts, "/");
}

}  // namespace convoy
