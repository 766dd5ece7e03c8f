#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "coordinator/frontends/one_line/inputs.h"
#include "coordinator/plan/bind/input_files.h"

namespace convoy {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

class InputNames : public testing::Test {
 protected:
  InputNames() {
    fs::create_directories(folder / "sub");
    for (const auto* name : {"a.csv", "b.csv", "c.csv", "*.csv", "[x].csv", "x.csv", "sub/a.csv"}) {
      std::ofstream(folder / name) << "1\n";
    }
  }
  ~InputNames() override { fs::remove_all(folder); }

  Names in_folder(Names names) const {
    for (auto& name : names) name = folder / name;
    return names;
  }

  static Names listed(const plan::FileInput& input) {
    Names paths;
    for (const auto& file : plan::list_input_files(input)) paths.push_back(file.path);
    return paths;
  }

  const fs::path folder = testing::TempDir() + "convoy-names." + std::to_string(::getpid());
};

TEST_F(InputNames, AShellPatternInFileNameGivesWhatTheArgumentGave) {
  for (const auto& [pattern, names] :
       std::map<std::string, Names>{{"[a-b].csv", {"a.csv", "b.csv"}},
                                    {"\\*.csv", {"*.csv"}},
                                    {"\\[x].cs?", {"[x].csv"}},
                                    {"**/[!b-z*].csv", {"a.csv", "sub/a.csv"}}}) {
    const std::string text = folder / pattern;
    const auto argument = one_line::Inputs({text}, folder).arguments().at(0);
    EXPECT_EQ(argument.text, text);
    EXPECT_TRUE(argument.is_pattern);
    EXPECT_EQ(argument.paths, in_folder(names));
    EXPECT_EQ(listed({.name = text, .is_shell_pattern = true}), argument.paths);
  }
}

TEST_F(InputNames, AFileOfThatVeryNameIsNoPattern) {
  const one_line::Inputs inputs(in_folder({"[x].csv", "[ab].csv"}), folder);
  EXPECT_EQ(inputs.paths(), in_folder({"[x].csv", "a.csv", "b.csv"}));
  EXPECT_FALSE(inputs.arguments().at(0).is_pattern);
  EXPECT_EQ(inputs.arguments().at(1).paths, in_folder({"a.csv", "b.csv"}));
  EXPECT_EQ(listed({.directory = folder, .name = "[x].csv", .is_shell_pattern = true}),
            in_folder({"[x].csv"}));
}

TEST_F(InputNames, BracketsAreOtherwisePlainInFileName) {
  EXPECT_EQ(listed({.directory = folder, .name = "[x].*", .has_wildcards = true}),
            in_folder({"[x].csv"}));
}

}  // namespace
}  // namespace convoy
