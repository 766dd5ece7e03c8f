#include "coordinator/run/resume/same_input.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <filesystem>
#include <span>

#include "common/formats/decoded_input.h"
#include "common/formats/typed/typed_reader.h"
#include "common/hash.h"
#include "common/stores/archives/archive_cursor.h"
#include "common/stores/store.h"
#include "coordinator/plan/bind/input_files.h"
#include "coordinator/run/context/host_files.h"

namespace convoy::run {
namespace {

constexpr Seconds writer_patience{2};
constexpr size_t sampled_files = 8;
constexpr size_t samples = 16;
constexpr size_t sample_bytes = size_t{64} << 10;

using Splits = std::span<const SplitMark>;

// One file of a step's input.
struct Input {
  FileStamp stamp;
  std::shared_ptr<const ReaderPlan> reader;
  FilePart part;
  const PipeSpool* pipe = nullptr;
  bool can_be_read = true;  // By the coordinator, without using it up.
};

struct Listing {
  std::vector<Input> inputs;
  bool is_complete = true;  // So that they have the numbers that a ledger gives them.
  std::optional<std::string> missing;
};

// One that yields the splits that the stored step had, if the file is the same.
std::shared_ptr<const ReaderPlan> reader_as_stored(ReaderPlan reader, size_t source,
                                                   const StepState* stored) {
  if (reader.format == RecordFormat::Typed) {
    if (stored != nullptr && source < stored->column_choices.size()) {
      reader.keys = stored->column_choices[source].keys;
    }
    // A file that lacks one of them is other input, and no error.
    reader.missing_fields = Tolerance::Accept;
  }
  return std::make_shared<const ReaderPlan>(std::move(reader));
}

Listing list_inputs(Context& context, const plan::Step& step, const StepState* stored = nullptr) {
  Listing listing;
  const auto hosts = context.workers.host_names();
  for (size_t number = 0; const auto& source : std::get<plan::Transfer>(step.work).sources) {
    const auto reader = reader_as_stored(source.reader, number++, stored);
    const auto* files = std::get_if<plan::FileInput>(&source.input);
    // What an archiving reader finds now is new, and waits for the next run.
    if (files == nullptr || files->archiving) {
      listing.is_complete = false;
      continue;
    }
    try {
      for (const auto& file : list_host_files(context, source)) {
        Input input{with_host(hosts, file), reader, file.part};
        input.can_be_read =
            file.host == schedule::here && store_of(file.stamp.path, files->store).can_read_again();
        if (plan::is_pipe(input.stamp.path)) {
          input.pipe = &context.pipe(step.name, input.stamp.path);
          // The run that is resumed may have drained it, and no writer need come again.
          input.pipe->await(1, writer_patience);
          input.can_be_read = input.pipe->has_had_writer();
          if (!input.can_be_read) {
            listing.missing = "no writer has opened " + printable(input.stamp.path);
          }
        }
        listing.is_complete &= input.can_be_read;
        listing.inputs.push_back(std::move(input));
      }
    } catch (const Failure& failure) {
      listing.missing = failure.what();
      listing.is_complete = false;
    }
  }
  return listing;
}

// Waits for the end of a pipe.
FileStamp final_stamp(Context& context, const Input& input) {
  if (input.pipe == nullptr || !input.can_be_read) return input.stamp;
  while (!input.pipe->has_ended()) context.control.sleep(Milliseconds(10));
  return input.pipe->stamp();
}

// Goes through an input, from one split's place to the next.
class Content {
 public:
  Content(Context& context, const Input& input)
      : context_(&context),
        bytes_(*input.reader,
               {.path = input.stamp.path,
                .origin = input.pipe != nullptr ? input.pipe->origin() : "",
                .part = input.part},
               [&context] { context.control.check(); }) {}

  // Splits must come in order.
  uint64_t hash_in_place_of(const SplitMark& split) {
    while (place_ < split.byte_offset && !is_at_end()) {
      drop(bytes_.peek(std::min<uint64_t>(split.byte_offset - place_, sample_bytes)).size());
    }
    const auto bytes = bytes_.peek(split.bytes);
    const uint64_t hash = hash_bytes(bytes);
    drop(bytes.size());
    return hash;
  }
  bool is_at_end() { return bytes_.peek(1).empty(); }

 private:
  void drop(size_t size) {
    context_->control.check();
    bytes_.drop(size);
    place_ += size;
  }

  Context* context_;
  DecodedInput bytes_;
  uint64_t place_ = 0;
};

Splits splits_of_file(const std::vector<SplitMark>& splits, size_t file) {
  return {std::ranges::lower_bound(splits, file, {}, &SplitMark::file),
          std::ranges::upper_bound(splits, file, {}, &SplitMark::file)};
}

// A file that cannot be read is an error, and not other input: that could load it a second time.
bool holds(Context& context, const Input& input, Splits splits, bool nothing_follows) {
  if (splits.empty()) return true;
  Content content(context, input);
  return std::ranges::all_of(splits,
                             [&](const SplitMark& split) {
                               return content.hash_in_place_of(split) == split.hash;
                             }) &&
         (!nothing_follows || input.reader->most_records != unlimited || content.is_at_end());
}

bool is_stored_file(Context& context, const Input& input, const StepState& stored, size_t file) {
  const auto splits = splits_of_file(stored.splits, file);
  return splits.empty() ? final_stamp(context, input).size == stored.inputs[file].size
                        : holds(context, input, splits, true);
}

// The hashes of blocks that are spread evenly over the file.
std::string sample_of(File& file) {
  const uint64_t size = file.stamp().size;
  const uint64_t last = size - std::min<uint64_t>(size, sample_bytes);
  std::string hashes;
  std::string block(sample_bytes, '\0');
  for (size_t i = 0; i < (last == 0 ? 1 : samples); ++i) {
    const size_t count = file.read_at(block.data(), block.size(), last * i / (samples - 1));
    hashes += to_hex(hash_bytes({block.data(), count}));
  }
  return hashes;
}

}  // namespace

std::vector<ColumnChoice> column_choices_of(const StepPlan& plan) {
  std::vector<ColumnChoice> choices;
  for (const auto& source : plan.sources) {
    auto& choice = choices.emplace_back();
    if (source.reader.format == RecordFormat::Typed) choice.keys = keys_of(source.reader);
  }
  return choices;
}

Likeness holds_splits(Context& context, const plan::Step& step,
                      const std::vector<SplitMark>& splits, size_t files, const StepState* stored) {
  if (splits.empty()) return Likeness::Unknown;
  const auto [inputs, is_complete, missing] = list_inputs(context, step, stored);
  if (!is_complete) return Likeness::Unknown;
  if (splits.back().file >= inputs.size() || inputs.size() < files) return Likeness::Other;
  for (size_t file = 0; file < inputs.size(); ++file) {
    if (!holds(context, inputs[file], splits_of_file(splits, file), false)) return Likeness::Other;
  }
  return Likeness::Same;
}

Likeness is_whole_input(Context& context, const plan::Step& step, StepState& stored) {
  const auto& sources = stored.result.sources;
  const bool was_empty = !sources.empty() && std::ranges::all_of(sources, [](const auto& source) {
    return source.counts.read == 0;
  });
  if (stored.splits.empty() && !was_empty) return Likeness::Unknown;
  const auto [inputs, is_complete, missing] = list_inputs(context, step, &stored);
  if (!is_complete) return Likeness::Unknown;
  if (inputs.size() != stored.inputs.size()) return Likeness::Other;
  for (size_t file = 0; file < inputs.size(); ++file) {
    if (!is_stored_file(context, inputs[file], stored, file)) return Likeness::Other;
  }
  for (size_t file = 0; file < inputs.size(); ++file) {
    stored.inputs[file] = final_stamp(context, inputs[file]);
  }
  stored.file_names = hash_of_file_names(step);
  return Likeness::Same;
}

std::optional<std::string> find_shared_file(Context& context, const plan::Step& step,
                                            StepState stored) {
  if (is_whole_input(context, step, stored) == Likeness::Same) return stored.inputs.at(0).path;
  // Files may all have one size, so they are looked up by their first split too.
  using Place = std::pair<uint64_t, uint64_t>;
  std::map<uint64_t, std::map<Place, std::multimap<uint64_t, size_t>>> by_size;
  for (size_t file = 0; file < stored.inputs.size(); ++file) {
    const auto splits = splits_of_file(stored.splits, file);
    if (splits.empty()) continue;
    const auto& first = splits.front();
    by_size[stored.inputs[file].size][{first.byte_offset, first.bytes}].emplace(first.hash, file);
  }
  for (const auto& input : list_inputs(context, step, &stored).inputs) {
    if (!input.can_be_read) continue;
    for (const auto& [place, by_hash] : by_size[input.stamp.size]) {
      const uint64_t hash =
          Content(context, input).hash_in_place_of({0, place.first, place.second});
      for (auto [file, end] = by_hash.equal_range(hash); file != end; ++file) {
        if (is_stored_file(context, input, stored, file->second)) return input.stamp.path;
      }
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_changed_file(Context& context, const plan::Step& step,
                                             StepState& stored) {
  std::map<std::string, FileStamp> loaded;
  for (const auto& file : stored.inputs) loaded[file.path] = file;
  for (const auto& input : list_inputs(context, step).inputs) {
    const auto now = final_stamp(context, input);
    if (input.pipe != nullptr && now.size == 0) {
      context.log.notice(
          fmt::format("note: nothing came through {}, which a finished step has read before",
                      printable(now.path)));
    } else if (loaded[now.path] != now) {
      if (is_whole_input(context, step, stored) == Likeness::Same) break;
      return now.path;
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_missing_file(Context& context, const plan::Step& step) {
  return list_inputs(context, step).missing;
}

uint64_t hash_of_file_names(const plan::Step& step) {
  std::string text;
  for (const auto& source : std::get<plan::Transfer>(step.work).sources) {
    const auto* input = std::get_if<plan::FileInput>(&source.input);
    if (input == nullptr) continue;
    const auto path = std::filesystem::path(input->directory) / input->name;
    text +=
        fmt::format("{}\n{}\n", path.lexically_proximate(std::filesystem::current_path()).string(),
                    join(input->later_names));
  }
  return hash_bytes(text);
}

bool names_same_files(const plan::Step& step, const StepState& stored) {
  return stored.file_names == 0 || stored.file_names == hash_of_file_names(step);
}

std::optional<uint64_t> hash_of_work(const plan::Step& step, const std::vector<FileStamp>& files) {
  std::string text;
  for (const auto& [part, hash] : step.fingerprints) {
    text += part == plan::place_part ? "" : to_hex(hash);
  }
  uint64_t bytes = 0;
  size_t sampled = 0;
  std::string last_path;
  for (auto stamp : files) {
    // A member is known by its name and its archive's bytes, which copies of the archive share.
    const auto path = plan::file_of(stamp.path);
    const auto member = stamp.path.substr(path.size());
    text += normal_member_name(member);
    std::error_code missing;
    if (!std::filesystem::is_regular_file(path, missing)) {
      if (plan::is_pipe(path)) return std::nullopt;
      text += fmt::format("{} {}", path, stamp.modified_ns);
    } else if ((member.empty() || path != last_path) && sampled++ < sampled_files) {
      File file(path, O_RDONLY);
      if (member.empty()) stamp = file.stamp();
      text += sample_of(file);
    }
    last_path = path;
    bytes += stamp.size;
    text += to_hex(stamp.size);
  }
  return bytes == 0 ? std::nullopt : std::optional(hash_bytes(text));
}

// Claims are stored by the paths that the script gives, so those must lead to the same files.
uint64_t hash_of_watched(const plan::Transfer& transfer) {
  std::string text;
  for (const auto& source : transfer.sources) {
    if (source.archiving() == nullptr) continue;
    const auto& input = std::get<plan::FileInput>(source.input);
    const auto path = std::filesystem::path(input.directory) / input.name;
    text += fmt::format("{}\n{}\n", path.string(), std::filesystem::absolute(path).string());
  }
  return text.empty() ? 0 : hash_bytes(text);
}

}  // namespace convoy::run
