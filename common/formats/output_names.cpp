#include "common/formats/output_names.h"

#include <fmt/core.h>

#include <filesystem>

#include "common/stores/archives/container.h"

namespace convoy {

OutputCompression output_compression_of(std::string_view path) {
  const auto [compression, archive] = container_by_name(path);
  if (archive != ArchiveFormat::None) {
    return archive == ArchiveFormat::Zip ? OutputCompression::Zip : OutputCompression::None;
  }
  if (compression == Compression::Gzip) return OutputCompression::Gzip;
  return compression == Compression::Zstd ? OutputCompression::Zstd : OutputCompression::None;
}

bool names_unwritable_format(std::string_view path) {
  return output_compression_of(path) == OutputCompression::None &&
         container_by_name(path) != Container();
}

std::string_view without_compression_ending(std::string_view path) {
  return output_compression_of(path) == OutputCompression::None ? path
                                                                : path.substr(0, path.rfind('.'));
}

std::string output_path(const WriterPlan& plan, uint32_t instance, uint32_t part) {
  std::string path(without_compression_ending(plan.path));
  const auto ending = plan.path.substr(path.size());
  if (plan.max_file_bytes != unlimited) {
    const size_t extension = std::filesystem::path(path).extension().string().size();
    path.insert(path.size() - extension, fmt::format("-{:03}", part));
  }
  if (plan.instances > 1) path += fmt::format("-{}", instance);
  return path + ending;
}

bool is_stream(const std::string& path) {
  std::error_code ignored;
  return path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
         std::filesystem::is_other(path, ignored);
}

}  // namespace convoy
