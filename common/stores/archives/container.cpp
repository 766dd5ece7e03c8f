#include "common/stores/archives/container.h"

#include <array>
#include <string>

#include "common/text.h"

namespace convoy {
namespace {

struct Ending {
  std::string_view text;
  Container container;
};

constexpr auto endings = std::to_array<Ending>({
    {".gz", {Compression::Gzip}},
    {".zst", {Compression::Zstd}},
    {".bz2", {Compression::Bzip2}},
    {".xz", {Compression::Xz}},
    {".zip", {Compression::None, ArchiveFormat::Zip}},
    {".tar", {Compression::None, ArchiveFormat::Tar}},
    {".tgz", {Compression::Gzip, ArchiveFormat::Tar}},
    {".tzst", {Compression::Zstd, ArchiveFormat::Tar}},
    {".tbz2", {Compression::Bzip2, ArchiveFormat::Tar}},
    {".txz", {Compression::Xz, ArchiveFormat::Tar}},
});

}  // namespace

Container container_by_name(std::string_view path) {
  const auto name = lower(path);
  for (auto [text, container] : endings) {
    if (!name.ends_with(text)) continue;
    if (container.archive == ArchiveFormat::None && name.ends_with(".tar" + std::string(text))) {
      container.archive = ArchiveFormat::Tar;
    }
    return container;
  }
  return {};
}

}  // namespace convoy
