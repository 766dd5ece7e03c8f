#include "coordinator/run/transfer/staging.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "common/charset.h"
#include "common/file.h"
#include "common/formats/field_layout.h"
#include "common/formats/output_names.h"
#include "common/text.h"

namespace convoy::run {
namespace {

namespace fs = std::filesystem;

void check_folder(const fs::path& folder, const std::string& shown_path) {
  if (::access((folder / ".").c_str(), W_OK | X_OK) == 0) return;
  auto failure = file_failure(shown_path, "write");
  failure.hint =
      fmt::format("the folder {} must exist and take new files", printable(folder.string()));
  throw Failure(failure);
}

// What is added must be read in the same way as what is there.
void check_appendable(const WriterPlan& plan, const std::string& path) {
  File file(path, O_RDONLY);
  const uint64_t size = file.stamp().size;
  std::string start(4, '\0');
  start.resize(file.read(start.data(), start.size()));
  const auto refuse = [&](std::string_view problem, const std::string& hint) {
    return Failure(fmt::format("{}: cannot append: {}", printable(path), problem), hint);
  };
  const auto compression = start.starts_with("\x1F\x8B\x08") ? OutputCompression::Gzip
                           : start == "\x28\xB5\x2F\xFD"     ? OutputCompression::Zstd
                           : start == "PK\3\4"               ? OutputCompression::Zip
                                                             : OutputCompression::None;
  if (size > 0 && compression != output_compression_of(path)) {
    throw refuse("the file is not compressed as its name says",
                 "rename it, or write to another file");
  }
  if (size == 0 || compression != OutputCompression::None || !is_text_file(plan)) return;
  const auto marked = charset_by_mark(start);
  const auto written = plan.charset.empty() ? "UTF-8" : ordered_charset(plan.charset);
  if (!marked.empty() && marked != written) {
    throw refuse(fmt::format("the file is in {}, and the job writes {}", marked, written),
                 "start the script with USING CHARACTER SET " + replace_all(marked, "-", ""));
  }
  char last = 0;
  file.read_at(&last, 1, size - 1);
  if (last == '\x1A' && written == "UTF-8") {
    throw refuse("the file ends with Ctrl-Z", "remove that last byte");
  }
}

void check_writable(const WriterPlan& plan, const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    throw Failure(printable(path) + ": cannot write: it is a folder", "FileName must name a file");
  }
  if (::access(path.c_str(), W_OK) != 0 && errno != ENOENT) throw file_failure(path, "write");
  if (is_stream(path)) return;
  check_folder(real_path(path).parent_path(), path);
  if (plan.appends && path_exists(path)) check_appendable(plan, path);
}

}  // namespace

bool path_exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

fs::path real_path(fs::path path) {
  std::error_code error;
  for (int links = 0; links < 40 && fs::is_symlink(path, error); ++links) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return fs::absolute(path);
}

void prepare_staging(WriterPlan& plan, const std::string& key, const std::string& fallback_folder) {
  if (is_stream(plan.path)) {
    plan.instances = 1;
    plan.max_file_bytes = unlimited;
  }
  for (uint32_t instance = 1; instance <= plan.instances; ++instance) {
    check_writable(plan, output_path(plan, instance, 1));
  }
  if (std::any_of(plan.fields.begin(), plan.fields.end(),
                  [](const SchemaField& field) { return is_by_name(field.layout.kind); })) {
    check_folder(plan.lobs.folder, plan.lobs.folder);
  }
  const auto first = output_path(plan, 1, 1);
  const auto folder = is_stream(first) ? fs::path(fallback_folder) : real_path(first).parent_path();
  plan.staging = folder / (".convoy-" + replace_all(key, "/", "_"));
}

void clear_staging(const WriterPlan& plan) {
  remove_staging(plan);
  if (::mkdir(plan.staging.c_str(), 0700) != 0 && errno != EEXIST) {
    throw file_failure(plan.staging, "create");
  }
  // Its files must outlast a crash.
  sync_path(fs::path(plan.staging).parent_path());
}

void remove_staging(const WriterPlan& plan) {
  std::error_code ignored;
  fs::remove_all(plan.staging, ignored);
}

}  // namespace convoy::run
