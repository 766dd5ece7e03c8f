#pragma once

// What the coordinator has done to input files, by itself or by a worker on the host that holds
// them. Members correspond by position to the fields of proto/file_operation.capnp.

#include <string>
#include <variant>
#include <vector>

#include "common/file.h"

namespace convoy {

// XXH3's 128 bits.
struct Digest {
  uint64_t high = 0;
  uint64_t low = 0;

  bool operator==(const Digest&) const = default;
};

// A file as a file operation has found or left it.
struct Sighting {
  FileStamp stamp;
  bool exists = false;
  uint64_t inode = 0;
  int64_t changed_ns = 0;  // Which, unlike the time of modification, cannot be set back.
  int64_t born_ns = 0;     // If the file system knows. Inodes are used again.
  Digest content;          // If it was read.
  std::string problem;     // Why it cannot be read or moved.

  bool operator==(const Sighting&) const = default;
};

// Finds the files that match each pattern of glob(3), in order of name. A folder that cannot be
// listed is sighted too, with its problem and as not existing.
struct Search {
  std::vector<std::string> patterns;
  std::vector<std::string> needed_folders;  // It fails unless files can be taken from them.
};
// Yields a sighting for each path.
struct Examine {
  std::vector<std::string> paths;
  bool reads = false;
};
// It replaces no file, and does nothing if the file is gone, so it may be repeated.
struct Move {
  std::string from;
  std::string to;           // Empty to remove it.
  bool may_rename = false;  // If `to` is taken.
  std::string reason;       // For a file beside it.
  // If it has to be copied to another file system, the original goes here and is what is sighted.
  std::string keep_as;
};
// Yields a sighting for each move. They are all on disk when it ends.
struct Moves {
  std::vector<Move> moves;
};
// Makes the folders. It fails unless files can be put there, or if a pattern would match in them.
struct MakeFolders {
  std::vector<std::string> paths;
  std::vector<std::string> watched;  // Patterns of folders.
};

struct FileOperation {
  std::variant<Search, Examine, Moves, MakeFolders> body;
};
struct Findings {
  std::vector<Sighting> files;
  std::string failure;  // Of the whole file operation.
};

}  // namespace convoy
