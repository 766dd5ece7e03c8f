#pragma once

// What the files of a writer are called.

#include <string>

#include "common/messages/layout.h"

namespace convoy {

// How a writer compresses a file.
enum class OutputCompression : uint8_t { None, Gzip, Zstd, Zip };

// By the name's ending.
OutputCompression output_compression_of(std::string_view path);
std::string_view without_compression_ending(std::string_view path);
// Whether the ending is that of a format which Convoy only reads, such as .xz or .tar.gz.
bool names_unwritable_format(std::string_view path);

// Both numbers count from 1, and show only if the plan has instances or a size limit:
// a-001.csv-2.gz.
std::string output_path(const WriterPlan& plan, uint32_t instance, uint32_t part);

// Holds LOBs by name until they are published.
inline std::string lob_staging(const WriterPlan& plan) { return plan.staging + "/lobs"; }

// Whether it is a pipe, a device or a standard stream: written to, and never replaced.
bool is_stream(const std::string& path);

}  // namespace convoy
