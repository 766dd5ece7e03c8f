#pragma once

#include "coordinator/run/context/context.h"

namespace convoy::run {

// The folders of one reader that archives, on one host: where its files go, and how they are moved.
// A claimed file waits in FOLDER/.convoy-claimed-STEP/RUN-TIME/, beside where it arrived.
class WatchedDirectory {
 public:
  // `troubles` counts warnings. All must outlive it.
  WatchedDirectory(Context& context, const plan::Source& reader, uint32_t source,
                   schedule::HostId host, uint64_t& troubles);

  Context& context() const { return *context_; }
  const plan::FileInput& input() const { return std::get<plan::FileInput>(reader_->input); }
  const plan::Archiving& archiving() const { return input().archiving.value(); }
  uint32_t source() const { return source_; }
  bool holds(const Claim& claim) const {
    return claim.source == source_ && claim.host == host_name_;
  }
  Claim claim_of(const Sighting& claimed) const;

  // Makes the archive, and checks that files can be moved. Throws Failure.
  void prepare() const;
  // The files that match, in the reader's order; and the folders that cannot be listed, as not
  // existing.
  std::vector<Sighting> scan() const;
  // Those that any job has claimed here.
  std::vector<Sighting> claimed_files() const;
  std::vector<Sighting> examine(std::vector<std::string> paths, bool reads) const;
  std::vector<Sighting> move(std::vector<Move> moves) const;

  // For a file that arrived at `path`. `round` comes from `new_round`.
  std::string claimed_path(const std::string& path, const std::string& round) const;
  std::string new_round() const;
  bool is_own_step(const std::string& claimed_path) const;
  bool is_own_run(const std::string& claimed_path) const;
  // Whether it is the original of a file that was copied to the archive.
  bool is_kept(const std::string& claimed_path) const;

  Move to_archive(const Claim& claim) const;
  Move to_sender(const Claim& claim) const { return {claim.claimed.path, claim.path}; }
  // Says so as well. Throws Failure if it cannot be moved.
  void set_aside(const std::vector<Claim>& claims) const;

  void note(const std::string& path, const std::string& text) const;
  // The step then ends with the exit code of rejected rows.
  void warn(const std::string& path, const std::string& text) const;

 private:
  // The archive, and the folder that the script names for files that are set aside.
  std::vector<std::string> own_folders() const;
  void drop_files_in_own_folders(std::vector<Sighting>& files) const;
  // Returns those that cannot be moved.
  std::vector<Claim> set_aside(std::vector<Claim> claims, const std::string& folder,
                               bool is_beside) const;
  std::string shown(const std::string& path) const;

  Context* context_;
  const plan::Source* reader_;
  uint32_t source_;
  schedule::HostId host_;
  std::string host_name_;
  uint64_t* troubles_;
  std::string step_folder_;
  std::vector<std::string> patterns_;
  std::vector<std::string> folder_patterns_;
};

// Tells a step's claims and contents from any other's, and stays the same from run to run.
std::string step_mark(const Context& context);

}  // namespace convoy::run
