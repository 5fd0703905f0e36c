#include "runtime/garble/start.h"

#include <gtest/gtest.h>

namespace wavegate::garble {
namespace {

TEST(Streams, FollowWishesAndThenTheJobAndTheCores) {
  const auto streams = [](uint32_t wish, uint32_t otherWish, uint32_t cores, uint64_t bytes) {
    const Start one{.wantedStreams = wish, .cores = cores, .tableBytes = bytes};
    const Start other{.wantedStreams = otherWish, .cores = 64, .tableBytes = bytes};
    EXPECT_EQ(agreeOnStreams(one, other), agreeOnStreams(other, one));
    return agreeOnStreams(one, other);
  };
  EXPECT_EQ(streams(0, 0, 16, 74'000'000'000), 8);
  EXPECT_EQ(streams(0, 0, 16, 1'000'000), 1);
  EXPECT_EQ(streams(0, 0, 1, 74'000'000'000), 1);
  EXPECT_EQ(streams(0, 12, 2, 1'000'000), 12);
  EXPECT_EQ(streams(3, 12, 2, 1'000'000), 3);
  EXPECT_EQ(streams(0, 1000, 2, 1'000'000), 32);
}

TEST(Streams, AreEnoughForALongRoundTrip) {
  const Start near{.cores = 2, .tableBytes = 8'000'000'000};
  Start far = near;
  far.roundTripMicroseconds = 50'000;
  EXPECT_EQ(agreeOnStreams(near, near), 1);
  EXPECT_EQ(agreeOnStreams(near, far), 16);
  EXPECT_EQ(agreeOnStreams(far, near), 16);
}

TEST(TimeSheets, NameTheBusiest) {
  // Working, the stream busy and the stream idle, of a run of 100.
  EXPECT_STREQ(compareSheets({99, 70, 30}, {80, 95, 5}).most(), "garbler");
  EXPECT_STREQ(compareSheets({20, 99, 1}, {15, 99, 1}).most(), "link");
  EXPECT_STREQ(compareSheets({20, 99, 1}, {98, 40, 60}).most(), "evaluator");
}

} // namespace
} // namespace wavegate::garble
