#include "coordinator/script/logon_text.h"

#include <gtest/gtest.h>

#include <vector>

namespace convoy::script {
namespace {

struct LogonCase {
  std::string logon;
  std::string masked;
  std::string without;
};

TEST(LogonText, FindsEveryPassword) {
  const std::vector<LogonCase> cases{
      {"postgresql://u:pw@h/d", "postgresql://u:********@h/d", "postgresql://u@h/d"},
      {"postgres://u:p/w?@x@h:5/d", "postgres://u:********@h:5/d", "postgres://u@h:5/d"},
      {"postgres://u:12/w@h", "postgres://u:********@h", "postgres://u@h"},
      {"postgres://u@x:pw@h", "postgres://u@x:********@h", "postgres://u@x@h"},
      {"postgres://u:pw@h?user=a@b", "postgres://u:********@h?user=a@b", "postgres://u@h?user=a@b"},
      {"s3://key:pw@bucket/a", "s3://key:********@bucket/a", "s3://key@bucket/a"},
      {"postgres://h?pass%77ord=pw", "postgres://h?pass%77ord=********", "postgres://h"},
      {"postgres://h?%70%61%73%73%77%6F%72%64=pw&user=u",
       "postgres://h?%70%61%73%73%77%6F%72%64=********&user=u", "postgres://h?user=u"},
      {"postgres://h?user=u&password=a&sslpassword=b",
       "postgres://h?user=u&password=********&sslpassword=********", "postgres://h?user=u"},
      {"postgres://h:5/d?password=a@b", "postgres://h:5/d?password=********", "postgres://h:5/d"},
      {"postgres://h?password=a:b@c", "postgres://h?password=********", "postgres://h"},
      {"host=h password=pw", "host=h password=********", "host=h "},
      {"host = 'h' password = pw", "host = 'h' password = ********", "host = 'h' "},
      {R"(password='a \' b' host=h)", "password=******** host=h", " host=h"},
      {R"(password=a\ b host=h)", "password=******** host=h", " host=h"}};
  for (const auto& [logon, masked, without] : cases) {
    EXPECT_EQ(mask_passwords("no " + logon + " here"), "no " + masked + " here");
    EXPECT_EQ(without_password(logon), without);
    EXPECT_EQ(blank_passwords(logon).size(), logon.size());
    EXPECT_TRUE(is_logon_with_password(logon)) << logon;
  }
}

TEST(LogonText, LeavesOtherTextAlone) {
  for (const std::string text :
       {"", "://", "a://b:", "=", "postgresql://u@h:5432/d", "postgresql://h:5432/d?user=a@b",
        "postgresql://[::1]:5432/d?user=a@b", "http://h:9000/a@b.csv", "s3://bucket/12:30@a.csv",
        "host=h passfile=f", "SELECT * FROM users WHERE password = 'x'"}) {
    EXPECT_EQ(mask_passwords(text), text);
    EXPECT_FALSE(is_logon_with_password(text)) << text;
  }
}

}  // namespace
}  // namespace convoy::script
