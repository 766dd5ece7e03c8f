#pragma once

// Whether a step's input is the one that a run has loaded. Only content counts, since a retry may
// find it under another path, or on another descriptor.

#include "common/pg/ledger.h"
#include "coordinator/run/context/context.h"

namespace convoy::run {

// Unknown: the files are missing or on other hosts, a module or a query gives the rows, or there is
// nothing to compare.
enum class Likeness : uint8_t { Same, Other, Unknown };

// For a step's state, so that a later run can read a file as this one does.
std::vector<ColumnChoice> column_choices_of(const StepPlan& plan);

// Whether the input has each of the splits in its place, and at least so many files. `stored` is
// the state of the step that has read them, or null if that is lost.
Likeness holds_splits(Context& context, const plan::Step& step,
                      const std::vector<SplitMark>& splits, size_t files, const StepState* stored);
// Whether it is all that the stored step has read, and no more. If so, that takes on its names.
Likeness is_whole_input(Context& context, const plan::Step& step, StepState& stored);
// The path of a file of the input that the stored step has read too.
std::optional<std::string> find_shared_file(Context& context, const plan::Step& step,
                                            StepState stored);

// A file that is new or has changed since the stored step finished, so that passing the step over
// would pass over tomorrow's data. A file that is gone is no loss: a later step may have moved it.
std::optional<std::string> find_changed_file(Context& context, const plan::Step& step,
                                             StepState& stored);

// Says which of the step's files is not there, or is a named pipe that no writer has opened.
std::optional<std::string> find_missing_file(Context& context, const plan::Step& step);
// A missing file has only its name to be known by.
uint64_t hash_of_file_names(const plan::Step& step);
bool names_same_files(const plan::Step& step, const StepState& stored);

// Equal for steps that do the same with equal files, and unlikely to be for others. It reads only a
// little of them. Nothing if there is a pipe among them, or they are empty.
std::optional<uint64_t> hash_of_work(const plan::Step& step, const std::vector<FileStamp>& files);
// Of the folders and names from which a step takes files to archive; 0 if it takes none.
uint64_t hash_of_watched(const plan::Transfer& transfer);

}  // namespace convoy::run
