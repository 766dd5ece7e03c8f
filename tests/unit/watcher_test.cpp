#include <fcntl.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "coordinator/log/job_log.h"
#include "coordinator/run/watcher/arrivals.h"
#include "coordinator/run/watcher/contents.h"
#include "coordinator/state/home.h"

namespace convoy::run {
namespace {

std::string take_names(Arrivals& arrivals, uint64_t most) {
  Backlog taken;
  std::string names;
  for (const auto& file : arrivals.take(most, 1000, taken)) names += file.stamp.path;
  return names;
}

TEST(Arrivals, AFileIsReadyAfterAWholeIntervalUnchanged) {
  Arrivals arrivals(Seconds(10), false);
  const auto scan = [&](int second, std::vector<Sighting> files) {
    arrivals.note(std::move(files), Seconds(second), Seconds(second + 1));
  };
  const Sighting a{.stamp = {"a", 5}};
  const Sighting b{.stamp = {"b", 5}};
  const Sighting z{.stamp = {"z", 5}};
  const Sighting rewritten{.stamp = b.stamp, .changed_ns = 1};
  scan(0, {b, z});
  scan(10, {a, b, z});
  EXPECT_FALSE(arrivals.has_ready());
  scan(21, {a, rewritten, z});
  EXPECT_EQ(take_names(arrivals, 1), "z");
  EXPECT_EQ(take_names(arrivals, 9), "a");
  EXPECT_EQ(arrivals.backlog().files, 1);
  EXPECT_EQ(arrivals.backlog().oldest, Seconds(1));
  scan(32, {a, rewritten});
  EXPECT_EQ(take_names(arrivals, 9), "b");
}

class InFolder : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(folder); }

  std::string folder = state::make_private_folder(testing::TempDir() + "convoy-test.");
  std::string path = folder + "/file";
};

TEST_F(InFolder, ContentsStayBoundedAndOutliveACrash) {
  for (uint64_t i = 1; i <= 100; ++i) {
    Contents contents(path, 10);
    contents.add({0, i}, "name\n" + std::to_string(i));
    contents.save();
    ASSERT_LT(read_file(path).size(), 22 * 45);
    if (i == 95) File(path, O_WRONLY | O_APPEND).write("0000");
  }
  const Contents contents(path, 10);
  EXPECT_EQ(contents.find({0, 90}), nullptr);
  for (uint64_t i = 91; i <= 100; ++i) ASSERT_NE(contents.find({0, i}), nullptr);
  EXPECT_EQ(*contents.find({0, 96}), "name\\x0A96");
}

TEST_F(InFolder, ALogKeepsItsLatestPartsAndIsReadAcrossThem) {
  log::JobLog log(path, "job-1", false, 1000);
  for (int i = 0; i < 200; ++i) log.record("private", "task", std::to_string(i));
  uint64_t bytes = 0;
  for (const auto& part : std::filesystem::directory_iterator(folder)) bytes += part.file_size();
  EXPECT_LE(bytes, 5000);
  const auto entries = log::read_log(path);
  ASSERT_GT(entries.size(), 25);
  for (size_t i = 0; i < entries.size(); ++i) {
    EXPECT_EQ(entries[i].text, std::to_string(200 - entries.size() + i));
  }
}

}  // namespace
}  // namespace convoy::run
