#include "compiler/large_stack.h"
#include "test/fuzz/targets.h"

#include <gtest/gtest.h>

namespace wavegate::fuzz {
namespace {

class FuzzTarget : public testing::TestWithParam<size_t> {
protected:
  const Target target = targets()[GetParam()];
};

TEST_P(FuzzTarget, TakesItsSeedsAndWithstandsTheirHalves) {
  const Cases seeds = target.seeds();
  ASSERT_FALSE(seeds.empty());
  size_t refused = 0;
  for (const std::string &seed : seeds) {
    EXPECT_NO_THROW(target.read(seed)) << seed.substr(0, 200);
    refused += !target.accepts(std::string_view(seed).substr(0, seed.size() / 2));
  }
  EXPECT_GT(refused, 0);
}

INSTANTIATE_TEST_SUITE_P(Each, FuzzTarget, testing::Range<size_t>(0, targets().size()),
                         [](const auto &each) { return targets()[each.param].name; });

/// A finding is kept as findings/TARGET/accepted-NAME or refused-NAME, after its right outcome.
TEST(Findings, HaveTheirRightOutcomes) {
  size_t count = 0;
  for (const Target &target : targets()) {
    std::error_code none;
    for (const std::filesystem::path &file : std::filesystem::directory_iterator(
             kSourceFolder / "test/fuzz/findings" / target.name, none)) {
      SCOPED_TRACE(file);
      bool accepted = false;
      compiler::onLargeStack([&] { accepted = target.accepts(contentsOf(file)); });
      EXPECT_EQ(accepted, file.filename().string().starts_with("accepted-"));
      ++count;
    }
  }
  EXPECT_GT(count, 0);
}

} // namespace
} // namespace wavegate::fuzz
