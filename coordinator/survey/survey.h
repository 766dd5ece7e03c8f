#pragma once

// Reads input files through once before they are loaded, with the workers' own readers.

#include <functional>

#include "coordinator/survey/evidence.h"
#include "coordinator/survey/layout.h"

namespace convoy::survey {

// What a stretch of input holds.
struct Findings {
  std::vector<std::string> keys;  // Of JSON Lines, in the order of their first use.
  std::vector<Evidence> fields;
  int64_t records = 0;  // Not blank, and no header.
  int64_t blank_rows = 0;
  int64_t repeated_headers = 0;
  int64_t malformed = 0;
  std::string first_malformed;  // "file:line: problem".
  uint64_t hash = 0;
};

// Files, one after another, that are laid out alike.
struct Group {
  std::vector<std::string> paths;
  Layout layout;
  Findings findings;
};

struct Surveyor {
  Declared declared;
  std::vector<const catalog::Column*> columns;  // Of the table, if it exists.
  // For each field of a delimited file, or for one key.
  std::function<std::vector<Evidence::Interest>(const Layout&)> interests;
  std::function<Evidence::Interest(const std::string&)> interest_in_key;
};

// Leaves out the files that have nothing in them. Throws Failure, which may be an OpenQuestion.
std::vector<Group> survey_files(const std::vector<std::string>& paths, const Surveyor& surveyor);

}  // namespace convoy::survey
