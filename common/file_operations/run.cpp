#include "common/file_operations/run.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "common/file_operations/moves.h"
#include "common/file_operations/search.h"
#include "common/file_operations/wildcards.h"
#include "common/overloaded.h"
#include "common/text.h"

namespace convoy {
namespace {

std::vector<Sighting> search(const Search& operation) {
  for (const auto& folder : operation.needed_folders) {
    if (::access(folder.c_str(), R_OK | W_OK) != 0) {
      throw file_failure(folder, "take files from the folder");
    }
  }
  std::vector<Sighting> files;
  for (const auto& pattern : operation.patterns) {
    for (const auto& path : matching_paths(pattern, &files)) {
      if (path.ends_with('/') || path.ends_with(".convoy-part")) continue;
      if (auto file = sight(path); file.exists) files.push_back(std::move(file));
    }
  }
  return files;
}

std::vector<Sighting> make_folders(const MakeFolders& operation) {
  std::vector<Sighting> unlisted;
  for (const auto& path : operation.paths) {
    std::error_code error;
    std::filesystem::create_directories(path, error);
    if (error) errno = error.value();
    if (error || ::access(path.c_str(), W_OK | X_OK) != 0) {
      throw file_failure(path, "put files there");
    }
    for (const auto& pattern : operation.watched) {
      for (const auto& folder : matching_paths(pattern, &unlisted)) {
        if (!std::filesystem::equivalent(folder, path, error)) continue;
        throw Failure(printable(path) +
                      ": this folder is scanned, so a file moved there would load again");
      }
    }
  }
  return {};
}

}  // namespace

Findings run_file_operation(const FileOperation& operation,
                            const std::function<void()>& while_working) {
  const auto examine = [&](const Examine& order) {
    std::vector<Sighting> files;
    files.reserve(order.paths.size());
    for (const auto& path : order.paths) {
      files.push_back(order.reads ? sight_content(path, while_working) : sight(path));
    }
    return files;
  };
  try {
    return {
        std::visit(Overloaded{[](const Search& order) { return search(order); }, examine,
                              [&](const Moves& order) { return move_files(order, while_working); },
                              [](const MakeFolders& order) { return make_folders(order); }},
                   operation.body)};
  } catch (const std::runtime_error& error) {
    return {.failure = error.what()};
  }
}

}  // namespace convoy
