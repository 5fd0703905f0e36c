#include "runtime/support/files.h"
#include "test/unit/transport/loopback.h"

#include <gmock/gmock.h>

namespace wavegate::transport {
namespace {

namespace fs = std::filesystem;
using test::failureOf;
using testing::HasSubstr;

// The secret key of RFC 8032, section 7.1, test 1, and the SHA-256 of its public key.
constexpr const char *kSecret = "9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60";
constexpr const char *kPrint = "21fe31dfa154a261626bf854046fd2271b7bed4b6abe45aa58877ef47f9721b9";

class KeyFile : public testing::Test {
protected:
  void SetUp() override { fs::create_directory(folder); }
  void TearDown() override { fs::remove_all(folder); }

  [[nodiscard]] std::string loadFailure(std::string_view text) const {
    writeFile(path, text);
    return failureOf([&] { std::ignore = Identity::load(path); }, Fault::Input);
  }

  const fs::path folder = fs::temp_directory_path() / fmt::format("wavegate keys {}", getpid());
  const fs::path path = folder / "party.key";
  const std::string known =
      fmt::format("wavegate-key 1\nfingerprint {}\nsecret {}\n", kPrint, kSecret);
};

TEST_F(KeyFile, KnownKeyHasKnownFingerprintAndIsSavedAsItWasRead) {
  writeFile(path, known);
  const Identity identity = Identity::load(path);
  EXPECT_EQ(identity.fingerprint().format(), kPrint);
  identity.save(folder / "copy");
  EXPECT_EQ(readFile(folder / "copy", 1000), known);
}

TEST_F(KeyFile, SurvivesAWindowsEditor) {
  writeFile(path, fmt::format("\xef\xbb\xbfwavegate-key 1\r\nfingerprint {} \r\n\r\nsecret {}",
                              kPrint, kSecret));
  EXPECT_EQ(Identity::load(path).fingerprint().format(), kPrint);
}

TEST_F(KeyFile, IsPrivateAndNeverOverwritten) {
  const Identity first = Identity::generate();
  const Identity second = Identity::generate();
  EXPECT_NE(first.fingerprint(), second.fingerprint());
  first.save(path);
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THAT(failureOf([&] { second.save(path); }, Fault::Usage), HasSubstr("exists"));
  EXPECT_EQ(Identity::load(path).fingerprint(), first.fingerprint());
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);

  fs::create_symlink(folder / "elsewhere", folder / "link");
  EXPECT_THAT(failureOf([&] { second.save(folder / "link"); }, Fault::Usage), HasSubstr("exists"));
  EXPECT_THAT(failureOf([&] { second.save(folder / "no" / "key"); }, Fault::Usage),
              HasSubstr("No such file"));
}

TEST_F(KeyFile, EachFaultIsNamed) {
  EXPECT_THAT(failureOf([&] { std::ignore = Identity::load(path); }, Fault::Input),
              HasSubstr("party.key: No such file"));
  EXPECT_THAT(failureOf([&] { std::ignore = Identity::load(folder); }, Fault::Input),
              HasSubstr("Is a directory"));
  EXPECT_THAT(loadFailure(""), HasSubstr("is not a Wavegate key"));
  EXPECT_THAT(loadFailure(kPrint), HasSubstr("is not a Wavegate key"));
  EXPECT_THAT(loadFailure("wavegate-key 2\n"), HasSubstr("format"));
  EXPECT_THAT(loadFailure(known.substr(0, known.size() - 3)), HasSubstr("damaged"));
  EXPECT_THAT(loadFailure(known + known), HasSubstr("damaged"));
  EXPECT_THAT(loadFailure(known.substr(0, known.size() - 2) + "1"), HasSubstr("damaged"));
}

TEST(Fingerprint, ReadsTheWaysThatPeopleWriteIt) {
  const std::string plain = kPrint;
  std::string grouped = " SHA256";
  for (size_t i = 0; i < plain.size(); ++i)
    grouped += (i % 2 == 0 ? ":" : "") + std::string(1, std::toupper(plain[i]));
  for (const std::string &text :
       {plain, plain + "\r\n", grouped, plain.substr(0, 32) + " - " + plain.substr(32)})
    EXPECT_EQ(Fingerprint::parse(text).format(), plain);
}

TEST(Fingerprint, RefusesAnythingElse) {
  const auto failure = [](const std::string &text) {
    return failureOf([&] { std::ignore = Fingerprint::parse(text); }, Fault::Usage);
  };
  const std::string plain = kPrint;
  EXPECT_THAT(failure(""), HasSubstr("has 0"));
  EXPECT_THAT(failure(plain.substr(2)), HasSubstr("has 62"));
  EXPECT_THAT(failure(plain + "0"), HasSubstr("has 65"));
  EXPECT_THAT(failure(plain + "g"), HasSubstr("other characters"));
  EXPECT_THAT(failure("bob.key"), HasSubstr("other characters"));
}

TEST(Endpoint, ReadsNamesAndBothKindsOfAddress) {
  for (const char *text : {"localhost:0", "127.0.0.1:65535", "[::1]:7000"})
    EXPECT_EQ(Endpoint::parse(text).format(), text);
  EXPECT_EQ(Endpoint::parse("[::1]:7000").host, "::1");
  EXPECT_EQ(Endpoint::parse("[::1]:7000").port, 7000);
}

TEST(Endpoint, RefusesAnythingElse) {
  for (const char *text :
       {"", "localhost", "7000", ":7000", "localhost:", "localhost:65536", "localhost:-1",
        "localhost:7x", "::1:7000", "[::1]", "[::1:7000", "[]:7000", "tcp://localhost:7000"})
    EXPECT_THAT(failureOf([&] { std::ignore = Endpoint::parse(text); }, Fault::Usage),
                HasSubstr(fmt::format("'{}'", text)));
}

} // namespace
} // namespace wavegate::transport
