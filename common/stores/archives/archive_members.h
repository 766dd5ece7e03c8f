#pragma once

// The members of zip and tar files, as inputs. Nothing is extracted to disk. Any thread may call
// these, and they throw Failure. `while_waiting` is called now and then, and may throw.

#include <map>
#include <vector>

#include "common/stores/archives/archive_cursor.h"
#include "common/stores/archives/member_path.h"

namespace convoy {

struct ArchiveListing {
  ArchiveFormat format = ArchiveFormat::None;
  std::vector<Member> members;           // In the archive's order.
  std::map<std::string, size_t> places;  // In `members`, by name.
};

// Null unless the file at `location` is an archive; messages call it `name`. A compressed tar file
// is read through, once for as long as it does not change.
std::shared_ptr<const ArchiveListing> list_archive(const std::string& name,
                                                   const std::string& location,
                                                   const std::function<void()>& while_waiting);

// Messages call it `name`. Opening members in the archive's order takes one pass through it in all.
std::unique_ptr<InputFile> open_member(const std::string& name, const MemberPath& location,
                                       const std::function<void()>& while_waiting);

// For an archive that has not been listed, and so is one input. It is refused unless it has just
// one member. `file` must outlive the result.
std::unique_ptr<InputFile> open_only_member(InputFile& file, Container container);

Failure holds_no_file(const std::string& archive_name);

}  // namespace convoy
