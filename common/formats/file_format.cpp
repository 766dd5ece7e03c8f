#include "common/formats/file_format.h"

#include <filesystem>

#include "common/formats/arrow/format.h"
#include "common/formats/byte_stream.h"
#include "common/formats/excel/format.h"
#include "common/stores/archives/archive_members.h"
#include "common/stores/archives/container.h"
#include "common/stores/copied_input.h"
#include "common/stores/store.h"

namespace convoy {
namespace {

constexpr size_t block_bytes = size_t{1} << 20;
constexpr uint64_t part_bytes = uint64_t{4} << 20;
// Whoever opens a part reads the footer again, which grows with the file.
constexpr uint64_t most_parts = 64;

// Null if the file can be used as it is. Some formats are zip files themselves.
std::unique_ptr<InputFile> copy_unless_ready(InputFile& file, const FileFormat& format) {
  const bool is_plain = format.recognizes(file);
  if (is_plain && file.can_seek()) return nullptr;
  if (!is_plain && file.starts_with("PK\3\4")) {
    const auto member = open_only_member(file, {.archive = ArchiveFormat::Zip});
    return copy_unless_ready(*member, format);
  }
  const auto stream = is_plain ? nullptr : open_decompressed(file, RecordFormat::Typed).stream;
  auto copy = temporary_file();
  Buffer block;
  for (uint64_t at = 0;
       stream ? stream->read(block, block_bytes) : file.read(at, block_bytes, block);
       block.truncate(0), file.wait()) {
    copy.write(block.view());
    at += block.size();
  }
  return std::make_unique<CopiedInput>(file.name(), std::move(copy));
}

// Null too if the file is not such a zip file, which whoever reads it will say.
const FileFormat* format_of_only_member(InputFile& file) {
  if (!file.can_seek() || !file.starts_with("PK\3\4")) return nullptr;
  try {
    return recognize_file_format(*open_only_member(file, {.archive = ArchiveFormat::Zip}));
  } catch (const Failure&) {
    return nullptr;
  }
}

class DecodedFile final : public ByteStream {
 public:
  DecodedFile(InputFile& file, const FileFormat& format, const ReaderPlan& plan,
              const FilePart& part)
      : file_(&file),
        copy_(copy_unless_ready(file, format)),
        stream_(format.decode(copy_ ? *copy_ : file, plan, part)) {}

  bool read(Buffer& out, size_t wanted) override {
    try {
      return stream_->read(out, wanted);
    } catch (const DamagedInput&) {
      // A file that is being written looks damaged.
      file_->check_unchanged();
      throw;
    }
  }

 private:
  InputFile* file_;
  std::unique_ptr<InputFile> copy_;
  std::unique_ptr<ByteStream> stream_;
};

}  // namespace

std::span<const FileFormat> file_formats() {
  static const std::vector formats{parquet_format(), arrow_format(), excel_format()};
  return formats;
}

std::vector<FileFormat::Option> file_format_options() {
  std::vector<FileFormat::Option> options;
  for (const auto& format : file_formats()) {
    for (const auto& option : format.options) {
      const auto is_same = [&](const auto& other) {
        return same_word(other.option, option.option);
      };
      if (std::ranges::none_of(options, is_same)) options.push_back(option);
    }
  }
  return options;
}

std::string file_format_choices() {
  std::string choices;
  for (const auto& format : file_formats()) choices.append("|").append(format.endings[0]);
  return choices;
}

const FileFormat* file_format_named(std::string_view name) {
  const auto is_meant = [&](std::string_view word) { return same_word(word, name); };
  for (const auto& format : file_formats()) {
    if (is_meant(format.name) || std::ranges::any_of(format.endings, is_meant)) return &format;
  }
  return nullptr;
}

const FileFormat* file_format_of_path(std::string_view path) {
  std::filesystem::path name(path);
  if (container_by_name(path) != Container()) name = name.stem();
  const auto ending = name.extension().string();
  return ending.empty() ? nullptr : file_format_named(ending.substr(1));
}

const FileFormat* recognize_file_format(InputFile& file) {
  for (const auto& format : file_formats()) {
    if (format.recognizes(file)) return &format;
  }
  if (const auto* format = format_of_only_member(file)) return format;
  // An empty file of such a name is cut off. Otherwise the content counts, since many a file that
  // is called .xlsx is CSV.
  const auto* named = file_format_of_path(file.name());
  Buffer start;
  return named != nullptr &&
                 (container_by_name(file.name()) != Container() || !file.read(0, 1, start))
             ? named
             : nullptr;
}

std::string option_of(const FileFormatPlan& plan, std::string_view attribute) {
  const auto found = std::ranges::find(plan.options, attribute, &Setting::name);
  return found == plan.options.end() ? "" : found->value;
}

FileSchema describe_file(InputFile& file, const FileFormat& format) {
  const auto copy = copy_unless_ready(file, format);
  return format.describe(copy ? *copy : file);
}

std::unique_ptr<ByteStream> decode_file(InputFile& file, const ReaderPlan& plan,
                                        const FilePart& part) {
  return std::make_unique<DecodedFile>(file, *file_format_named(plan.file.name), plan, part);
}

std::vector<FilePart> divide_file(const FileStamp& stamp, const ReaderPlan& plan,
                                  const std::function<void()>& while_waiting) {
  std::vector<FilePart> parts(1);
  if (plan.format != RecordFormat::Typed || stamp.size < 2 * part_bytes) return parts;
  const auto& format = *file_format_named(plan.file.name);
  const auto file = open_input_file({.path = stamp.path}, plan.store, while_waiting);
  if (!file->can_seek() || !format.recognizes(*file)) return parts;
  const auto schema = format.describe(*file);
  const uint64_t part_rows =
      schema.rows.value_or(0) / std::min(stamp.size / part_bytes, most_parts);
  for (uint64_t group = 0, rows = 0; group < schema.group_rows.size();
       rows += schema.group_rows[group++]) {
    if (rows - parts.back().rows_before <= part_rows) continue;
    parts.back().end_group = group;
    parts.push_back({.first_group = group, .rows_before = rows});
  }
  for (auto& part : parts) part.version = schema.version;
  return parts;
}

}  // namespace convoy
