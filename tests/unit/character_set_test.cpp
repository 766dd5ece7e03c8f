#include "coordinator/plan/layout/character_set.h"

#include <gtest/gtest.h>

#include "common/failure.h"

namespace convoy::plan {
namespace {

TEST(CharacterSets, AreKnownByTheirWholeNames) {
  for (const auto& [name, converter] : {std::pair{"utf-8", ""},
                                        {"ASCII", ""},
                                        {"UTF-16le", "UTF-16LE"},
                                        {"LATIN", "ISO-8859-1"},
                                        {"LATIN1_0A", "ISO-8859-1"},
                                        {"latin1", "LATIN1"},
                                        {"LATIN1252", "CP1252"},
                                        {"LATIN1252_3A0", "CP1252"},
                                        {"ebcdic", "IBM1047"},
                                        {"EBCDIC037_0E", "IBM037"},
                                        {"Shift_JIS", "SHIFT_JIS"},
                                        {"ISO_8859-2", "ISO_8859-2"}}) {
    EXPECT_EQ(iconv_name(name), converter) << name;
  }
  for (const auto* name : {"utf-8-banana", "UTF8X", "UTF168", "ASCIIART", "LATIN12520", "LATIN1_X",
                           "LATIN1252_0AA", "UTF-8//IGNORE", "?", "cp1252!", ""}) {
    EXPECT_THROW(iconv_name(name), Failure) << name;
  }
}

}  // namespace
}  // namespace convoy::plan
