#include "runtime/garble/start.h"

#include <gtest/gtest.h>

namespace wavegate::garble {
namespace {

TEST(TimeSheets, NameTheBusiest) {
  // Working, the stream busy and the stream idle, of a run of 100.
  EXPECT_STREQ(compareSheets({99, 70, 30}, {80, 95, 5}).most(), "garbler");
  EXPECT_STREQ(compareSheets({20, 99, 1}, {15, 99, 1}).most(), "link");
  EXPECT_STREQ(compareSheets({20, 99, 1}, {98, 40, 60}).most(), "evaluator");
}

} // namespace
} // namespace wavegate::garble
